--TEST--
Autoloaders run in order until the class exists
--FILE--
<?php
spl_autoload_register($last = function ($class) { echo "last $class\n"; eval("class $class {}"); });
spl_autoload_register(function ($class) { echo "first $class\n"; }, prepend: true);
new Loaded;
spl_autoload_unregister($last);
var_dump(class_exists('Missing'), count(spl_autoload_functions()));
--EXPECT--
first Loaded
last Loaded
first Missing
bool(false)
int(1)
