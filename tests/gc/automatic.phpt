--TEST--
Cycles are collected as the heap grows, and each destructor runs once
--FILE--
<?php
class Cycle {
    static int $destructed = 0;
    public $self;
    function __construct(public string $load) { $this->self = $this; }
    function __destruct() { self::$destructed++; }
}
for ($i = 0; $i < 30000; $i++) new Cycle(str_repeat('x', 100));
var_dump(Cycle::$destructed > 5000);
gc_collect_cycles();
var_dump(Cycle::$destructed);
--EXPECT--
bool(true)
int(30000)
