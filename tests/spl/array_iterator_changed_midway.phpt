--TEST--
An ArrayIterator keeps its place when its elements first change
--FILE--
<?php
$iterator = new ArrayIterator($original = ['a' => 1, 'b' => 2, 'c' => 3]);
foreach ($iterator as $key => $value) {
    echo $key;
    if ($key === 'b') {
        unset($iterator['a']);
        $iterator['d'] = 4;
    }
}
$iterator = new ArrayIterator([1, 2]);
for (; $iterator->valid(); $iterator->next());
$iterator[] = 3;
echo ' ', $iterator->current(), ' ', count($original), "\n";
--EXPECT--
abcd 3 3
