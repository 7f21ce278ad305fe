--TEST--
Bases, division and overflow
--FILE--
<?php
echo json_encode([base_convert('zz', 36, 2), hexdec('0xFFFFFFFFFFFFFFFF'), dechex(-1), abs(PHP_INT_MIN), intdiv(-7, 2), fmod(-7, 2), pow(2, -1), log(8, 2)]), "\n";
try { intdiv(PHP_INT_MIN, -1); } catch (ArithmeticError $e) { echo $e->getMessage(), "\n"; }
echo bindec('1x1'), "\n";
--EXPECTF--
["10100001111",1.8446744073709552e+19,"ffffffffffffffff",9.223372036854776e+18,-3,-1,0.5,3]
Division of PHP_INT_MIN by -1 is not an integer

Deprecated: Invalid characters passed for attempted conversion, these have been ignored in %s on line %d
3
