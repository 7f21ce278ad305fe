--TEST--
Fibers pass values in and out, and nest
--FILE--
<?php
$outer = new Fiber(function (int $n) {
    $inner = new Fiber(fn() => Fiber::suspend('inner') * 2);
    echo $inner->start(), "\n";
    $inner->resume(Fiber::suspend($n + 1));
    return $inner->getReturn();
});
echo $outer->start(1), "\n";
var_dump($outer->isSuspended(), $outer->resume(21), $outer->getReturn(), $outer->isTerminated());
--EXPECT--
inner
2
bool(true)
NULL
int(42)
bool(true)
