--TEST--
A heap of integers takes other keys later
--FILE--
<?php
$heap = new SplMinHeap();
foreach ([5, PHP_INT_MIN, 3, PHP_INT_MAX, 2.5, '4', -1] as $key) {
    $heap->insert($key);
}
echo implode(' ', iterator_to_array($heap, false)), "\n";
--EXPECT--
-9223372036854775808 -1 2.5 3 4 5 9223372036854775807
