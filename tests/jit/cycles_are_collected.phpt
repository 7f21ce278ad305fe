--TEST--
Cycles that compiled code makes and rewires are collected, and live ones are kept
--FILE--
<?php
final class Link { public $next; function __construct(public int $n) { $this->next = $this; } }
$kept = new Link(0);
for ($i = 1; $i <= 30000; $i++) {
    $link = new Link($i);
    if ($i % 100 === 0) [$link->next, $kept->next] = [$kept->next, $link];
    if ($i === 20001) $weak = WeakReference::create($link);
}
gc_collect_cycles();
for ($sum = 0, $link = $kept->next; $link !== $kept; $link = $link->next) $sum += $link->n;
var_dump($sum, $weak->get());
--EXPECT--
int(4515000)
NULL
