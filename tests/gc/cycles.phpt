--TEST--
Cycles are destructed and counted when they are collected
--FILE--
<?php
class Link { public $next; function __destruct() { echo "gone\n"; } }
$first = new Link;
$first->next = new Link;
$first->next->next = $first;
unset($first);
echo "before\n";
var_dump(gc_collect_cycles(), gc_collect_cycles());
--EXPECT--
before
gone
gone
int(2)
int(0)
