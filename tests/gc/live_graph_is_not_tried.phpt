--TEST--
A graph that is live costs no trial of the whole heap, and is freed once it is garbage
--INI--
hathi.stress=
--FILE--
<?php
final class Node { public function __construct(public array $edges, public ArrayObject $graph) {} }
function build(): array {
    $graph = new ArrayObject();
    for ($nodes = [], $i = 0; $i < 200_000; $i++) $nodes[] = new Node([$nodes[$i >> 1] ?? null], $graph);
    $graph[] = $nodes;
    return $nodes;
}
$graph = build();
$size = memory_get_usage();
$generations = Hathi\stats()['generations'];
var_dump($generations['old'] < $generations['young'] / 10);
$graph = null;
for ($kept = [], $i = 0; $i < 40; $i++) $kept[] = str_repeat('x', $size >> 4);
for ($i = 0; $i < 5_000 && gc_status()['collected'] < 400_000; $i++) usleep(2000);
var_dump(gc_status()['collected'] >= 400_000);
--EXPECT--
bool(true)
bool(true)
