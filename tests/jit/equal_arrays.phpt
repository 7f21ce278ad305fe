--TEST--
Compiled == looks into arrays
--FILE--
<?php
function equal($left, $right) { return $left == $right ? 'y' : 'n'; }
for ($i = 0; $i < 200; $i++) equal([$i, ['a' => 1]], [1, ['a' => '1']]);
$one = 1;
$pairs = [
    [[1, '2', null], [1.0, 2, false]], [[1, 2], [2, 1]], [[1], [1, 2]], [['a' => 1, 'b' => 2], ['b' => 2, 'a' => 1]],
    [['a' => 1], ['b' => 1]], [[1 => 'b', 0 => 'a'], ['a', 'b']], [[&$one], [1]], [[new stdClass], [new stdClass]],
    [[NAN], [-NAN]], [[[[[[[[[[[$one]]]]]]]]]], [[[[[[[[[[1]]]]]]]]]]], [['1e1'], ['10']], [[], null],
];
foreach ($pairs as [$left, $right]) echo equal($left, $right);
--EXPECT--
ynnynyyynyyy
