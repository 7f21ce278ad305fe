--TEST--
A WeakMap entry lives only as long as its key
--FILE--
<?php
$map = new WeakMap;
[$kept, $lost] = [new stdClass, new stdClass];
$map[$kept] = 1;
$map[$lost] = [$lost];
$reference = WeakReference::create($lost);
unset($lost);
gc_collect_cycles();
var_dump($reference->get(), $map);
--EXPECT--
NULL
object(WeakMap)#1 (1) {
  [0]=>
  array(2) {
    ["key"]=>
    object(stdClass)#2 (0) {
    }
    ["value"]=>
    int(1)
  }
}
