--TEST--
Hathi\stats() counts generations, collections and pauses
--FILE--
<?php
for ($live = [], $i = 0; $i < 1000; $i++) $live[] = new stdClass;
$cycle = new stdClass;
$cycle->self = $cycle;
unset($cycle);
gc_collect_cycles();
$stats = Hathi\stats();
echo implode(' ', array_keys($stats)), "\n";
var_dump($stats['generations']['old'] > 1000, $stats['collections'], $stats['collected'], array_sum($stats['pauses_up_to_us']));
var_dump($stats['heap_bytes'] > 32_000, $stats['stack_bytes'] > 0);
--EXPECT--
heap_bytes stack_bytes mapped_bytes generations collections collected longest_pause_us pauses_up_to_us
bool(true)
int(1)
int(1)
int(1)
bool(true)
bool(true)
