--TEST--
Compiling does not look like a leak
--FILE--
<?php
class Job { function __construct(public array $parts) {} function Size() { return count($this->parts); } }
function work(int $i) { $job = new Job([$i, $i]); Fiber::suspend($job instanceof Countable ? 0 : $job->size()); return memory_get_usage(); }
$fiber = new Fiber(function () {
    for ($i = $changes = $last = 0; $i < 8000; $i++) {
        $now = work($i);
        $changes += $i > 100 && $now !== $last;
        $last = $now;
    }
    return $changes;
});
for ($fiber->start(); !$fiber->isTerminated(); ) $fiber->resume();
var_dump($fiber->getReturn());
--EXPECT--
int(0)
