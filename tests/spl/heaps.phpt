--TEST--
Heaps hand out their elements in order
--FILE--
<?php
$heap = new SplMinHeap;
$queue = new SplPriorityQueue;
foreach ([5, 1, 4, 1, 3, 9, 2] as $index => $number) {
    $heap->insert($number);
    $queue->insert("#$index", $number);
}
echo implode(' ', iterator_to_array($heap, false)), "\n", implode(' ', iterator_to_array($queue, false)), "\n";
--EXPECT--
1 1 2 3 4 5 9
#5 #0 #2 #4 #6 #3 #1
