--TEST--
Each of many live iterators keeps its own position
--FILE--
<?php
for ($iterators = [], $i = 0; $i < 5000; $i++) $iterators[] = new ArrayIterator([$i, $i + 1, $i + 2]);
foreach ($iterators as $i => $iterator) {
    for ($steps = $i % 3; $steps > 0; $steps--) $iterator->next();
    $iterator[] = 0;
}
echo array_sum(array_map(fn($iterator) => $iterator->current(), $iterators));
--EXPECT--
12502499
