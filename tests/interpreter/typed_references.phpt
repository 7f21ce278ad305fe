--TEST--
A fast write through a reference keeps the property's type
--FILE--
<?php
class Box { public int $n = 0; }
$box = new Box;
$r = &$box->n;
$list = [&$r];
foreach ([1, 2, '3', 'x'] as $v) {
    try { $r = $v; $list[0] = $v; $r += 1; var_dump($box->n); } catch (TypeError $e) { echo $e->getMessage(), "\n"; }
}
--EXPECT--
int(2)
int(3)
int(4)
Cannot assign string to reference held by property Box::$n of type int
