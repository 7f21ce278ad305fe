--TEST--
Queues and stacks
--FILE--
<?php
$queue = new SplQueue;
$stack = new SplStack;
foreach ([1, 2, 3] as $item) {
    $queue[] = $item;
    $stack->push($item);
}
echo json_encode([iterator_to_array($queue), iterator_to_array($stack), $stack[0], $queue->dequeue(), count($queue)]), "\n";
try {
    new SplStack()->pop();
} catch (RuntimeException $exception) {
    echo $exception->getMessage(), "\n";
}
--EXPECT--
[[1,2,3],{"2":3,"1":2,"0":1},3,1,2]
Can't pop from an empty datastructure
