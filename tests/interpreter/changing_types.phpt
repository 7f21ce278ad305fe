--TEST--
An instruction that has run on integers still takes everything else
--FILE--
<?php
function mix($a, $b) { return [$a + $b, $a - 1, $a * $b, $a < 3, $a == $b, $a === $b, $a <=> $b, !$a, $a > 2 ? 'y' : 'n']; }
foreach ([[1, 2], [PHP_INT_MAX, 2], [1.5, 2], ['4', '4.0'], [null, true], [PHP_INT_MIN, -1], [2, 2]] as [$a, $b]) {
    echo json_encode(mix($a, $b)), "\n";
}
for ($i = PHP_INT_MAX - 1; $i < 1e19 && is_int($i); $i++);
var_dump($i);
--EXPECT--
[3,0,2,true,false,false,-1,false,"n"]
[9.223372036854776e+18,9223372036854775806,1.8446744073709552e+19,false,false,false,1,false,"y"]
[3.5,0.5,3,true,false,false,-1,false,"n"]
[8,3,16,false,true,false,0,false,"y"]
[1,-1,0,true,false,false,-1,true,"n"]
[-9.223372036854776e+18,-9.223372036854776e+18,9.223372036854776e+18,true,false,false,-1,false,"n"]
[4,1,4,true,true,true,0,false,"n"]
float(9.223372036854776E+18)
