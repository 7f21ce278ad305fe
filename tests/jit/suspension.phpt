--TEST--
Fibers and generators suspend inside compiled and inlined code
--FILE--
<?php
function pause(int $n) { return Fiber::suspend($n) + 1; }
function numbers() { for ($i = 0; $i < 6000; $i++) try { yield $i => pause($i); } finally { $GLOBALS['left']++; } }
function deep(int $n) { return $n ? deep($n - 1) + 1 : pause(0); }
$left = 0;
$fiber = new Fiber(function () {
    $sum = 0;
    foreach (numbers() as $key => $value) $sum += $key + $value + ($key % 2000 ? 0 : deep(20000));
    return $sum;
});
for ($value = $fiber->start(); !$fiber->isTerminated(); ) $value = $fiber->resume($value * 2);
echo $fiber->getReturn(), ' ', $left;
--EXPECT--
54057003 6000
