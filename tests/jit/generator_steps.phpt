--TEST--
Generators step the same by methods, by foreach and under yield from
--FILE--
<?php
function inner(int $n) { for ($i = 0; $i < $n; $i++) $sent = yield $i => ($sent ?? 0) + $i; return $sent ?? 'none'; }
function outer() { yield from ['a' => 1, 'b' => 2, 'c' => 3]; $result = yield from inner(3); yield 'last' => strlen($result); }
function paired() { while (true) echo implode(',', [yield 1, yield 2]) === '7,8' ? '' : '?'; }
$paired = paired();
for ($i = $total = 0; $i < 8000; $i++) {
    foreach (outer() as $key => $value) $total += $value + strlen($key);
    for ($g = outer(), $keys = ''; $g->valid(); $g->send(2)) { $keys .= $g->key(); $total += $g->current(); }
    $total += $paired->send(7) + $paired->send(8);
}
var_dump($total, $keys, $g->current(), $g->key());
--EXPECT--
int(320000)
string(10) "abc012last"
NULL
NULL
