--TEST--
array_walk follows the array as the callback changes it
--FILE--
<?php
$queue = [1, 2];
array_walk($queue, function (&$value) use (&$queue) { if ($value < 3) $queue[] = $value + 2; $value *= 10; });
$tree = [1, [2, [3]]];
array_walk_recursive($tree, function (&$value, $key, $add) { $value += $add; }, 5);
echo json_encode([$queue, $tree]);
--EXPECT--
[[10,20,30,40],[6,[7,[8]]]]
