--TEST--
A fiber that once went deep waits in little memory
--FILE--
<?php
function descend(int $depth): int { return $depth ? 1 + descend($depth - 1) : 0; }
$start = function () { $fiber = new Fiber(fn() => descend(500) + Fiber::suspend()); $fiber->start(); return $fiber; };
$first = $start();
$before = Hathi\stats()['stack_bytes'];
$fibers = array_map($start, range(1, 200));
var_dump((Hathi\stats()['stack_bytes'] - $before) / 200 < 1000);
$fibers[7]->resume(1);
echo $fibers[7]->getReturn(), "\n";
--EXPECT--
bool(true)
501
