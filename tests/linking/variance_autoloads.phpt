--TEST--
A return type that names an unloaded class is checked once that is loaded
--FILE--
<?php
spl_autoload_register(function ($class) {
    echo "loading $class\n";
    if ($class === 'Plant') { class Plant { function seed(): Plant {} } }
    if ($class === 'Tree') { class Tree extends Plant { function seed(): Oak {} } }
    if ($class === 'Oak') { class Oak extends Tree {} }
});
var_dump(new Tree instanceof Plant);
--EXPECT--
loading Tree
loading Plant
loading Oak
bool(true)
