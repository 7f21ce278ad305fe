--TEST--
Rows that repeat their keys
--FILE--
<?php
$rows = array_map(fn ($n) => ['id' => $n, "k$n" => -$n, 'ie' => PHP_INT_MAX - $n, 7 => '12'], range(0, 70));
var_dump(unserialize(serialize($rows)) === $rows, unserialize('a:1:{i:007;i:+5;}'), @unserialize('i:;'));
--EXPECT--
bool(true)
array(1) {
  [7]=>
  int(5)
}
bool(false)
