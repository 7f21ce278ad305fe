--TEST--
Compiled code goes on rightly when a value has a type that it has not seen
--FILE--
<?php
function total(array $values) { $sum = 0; foreach ($values as $value) $sum += $value * 2; return $sum; }
$ints = range(1, 5000);
foreach ([[], [PHP_INT_MAX], [0.25], ['3'], [true, null]] as $tail) var_dump(total([...$ints, ...$tail]));
try { total([...$ints, []]); } catch (TypeError $e) { echo $e->getMessage(); }
--EXPECT--
int(25005000)
float(1.8446744073734558E+19)
float(25005000.5)
int(25005006)
int(25005002)
Unsupported operand types: array * int
