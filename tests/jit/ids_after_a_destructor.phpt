--TEST--
An array that is kept off the heap frees its elements in order around a destructor that is foreseen
--FILE--
<?php
class Loud { function __destruct() { $GLOBALS['destructed']++; } }
class Point { public $x = 1; }
function pair() {
    $point = new Point;
    $pair = [new Loud, $point];
    return spl_object_id($point);
}
[$destructed, $first] = [0, [new Loud, new Point]];
echo array_reduce(range(1, 6000), fn($digest) => ($digest * 3 + pair()) % 1000003, 0), " $destructed";
--EXPECT--
967416 6000
