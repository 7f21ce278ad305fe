<?php
// A fiber's stack is as large as its frames need.

function dive(int $depth): int
{
    if ($depth === 0) return Fiber::suspend();
    return dive($depth - 1);
}

$fiber = new Fiber(function () {
    Fiber::suspend(); // one frame: the stack shrinks
    $found = dive(3); // four more: it grows
    Fiber::suspend(); // and shrinks again
    echo "found $found\n";
});

$fiber->start();
$fiber->resume();
$fiber->resume(7);
$fiber->resume();
