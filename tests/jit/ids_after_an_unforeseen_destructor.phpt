--TEST--
A cell that was kept off the heap frees what it holds in order
--FILE--
<?php
class Loud { function __destruct() { $GLOBALS['digest'] = crc32($GLOBALS['digest'] . spl_object_id(new stdClass())); } }
class Pair { function __construct(public $first, public $second) {} }
function take(array &$from) { return array_pop($from); }
function run() {
    for ($i = 0; $i < 20000; $i++) {
        $pool = [new stdClass(), $i % 500 == 499 ? new Loud() : new ArrayObject()];
        $pair = new Pair(take($pool), take($pool));
        $pair = null;
        $GLOBALS['digest'] = crc32($GLOBALS['digest'] . spl_object_id(new stdClass()));
    }
}
$digest = 0;
run();
echo $digest, "\n";
--EXPECT--
1434568829
