--TEST--
With the collector off, only gc_collect_cycles frees cycles
--FILE--
<?php
gc_disable();
$cycle = new stdClass;
$cycle->self = $cycle;
$reference = WeakReference::create($cycle);
unset($cycle);
for ($kept = [], $i = 0; $i < 30000; $i++) $kept[] = [$i, "$i"];
var_dump(gc_enabled(), $reference->get() !== null, gc_collect_cycles(), $reference->get());
--EXPECT--
bool(false)
bool(true)
int(1)
NULL
