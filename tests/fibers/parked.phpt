--TEST--
Many fibers wait inside the same built-in at once
--FILE--
<?php
$fibers = [];
for ($i = 0; $i < 50; $i++) {
    $fibers[] = $fiber = new Fiber(function () use ($i) {
        $list = [$i + 2, $i, $i + 1];
        usort($list, fn($a, $b) => Fiber::suspend() * ($a <=> $b));
        return $list[0];
    });
    $fiber->start();
}
while ($waiting = array_filter($fibers, fn($fiber) => $fiber->isSuspended())) {
    array_walk($waiting, fn($fiber) => $fiber->resume(-1));
}
echo array_sum(array_map(fn($fiber) => $fiber->getReturn(), $fibers)), "\n";
--EXPECT--
1325
