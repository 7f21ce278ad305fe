--TEST--
Compiled === on operands that are integers at times
--FILE--
<?php
function same($left, $right) { return $left === $right ? 'y' : 'n'; }
for ($i = 0; $i < 200; $i++) same($i % 2 ? $i : "$i", $i % 3 ? $i : "$i");
foreach ([[1, 1], [1, 2], [1, '1'], ['1', 1], ['a', strtolower('A')], [0, null], [0, false], [0, 0.0], [[1], [1]]] as [$left, $right]) {
    echo same($left, $right);
}
--EXPECT--
ynnnynnny
