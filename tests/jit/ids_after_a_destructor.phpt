--TEST--
An array that is kept off the heap frees its elements in order around a destructor
--FILE--
<?php
class Loud { function __destruct() { $GLOBALS['destructed']++; } }
class Point { public $x = 1; }
function pair() {
    $point = new Point;
    $pair = [new Loud, $point];
    return spl_object_id($point);
}
for ($i = $destructed = $digest = 0; $i < 6000; $i++) $digest = ($digest * 3 + pair()) % 1000003;
echo "$digest $destructed";
--EXPECT--
241854 6000
