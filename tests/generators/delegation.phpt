--TEST--
yield from passes values, sends, results and exceptions through every level
--FILE--
<?php
function leaf() { try { return (yield 'a' => 1) . (yield 2); } catch (Exception $e) { yield $e->getMessage(); } return 'after'; }
function level(int $n) { return $n ? yield from level($n - 1) : yield from leaf(); }
$g = level(2000);
var_dump($g->key(), $g->send('x'), $g->send('y'), $g->getReturn());
$g = level(3);
var_dump($g->throw(new Exception('thrown')));
$g->next();
var_dump($g->getReturn());
--EXPECT--
string(1) "a"
int(2)
NULL
string(2) "xy"
string(6) "thrown"
string(5) "after"
