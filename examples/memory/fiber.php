<?php
// A fiber's stack is as large as its frames need.

function dive(int $depth): int
{
    return $depth ? dive($depth - 1) : Fiber::suspend();
}

$fiber = new Fiber(function () {
    Fiber::suspend(); // one frame: the stack shrinks
    $found = dive(8); // nine more: it grows
    Fiber::suspend(); // and shrinks again
    echo "found $found\n";
});

$fiber->start();
$fiber->resume();
$fiber->resume(7);
$fiber->resume();
