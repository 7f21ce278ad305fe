--TEST--
Arithmetic takes numeric strings, and warns of others, in compiled code
--FILE--
<?php
function run(array $terms) {
    for ($i = $sum = 0; $i < 6000; $i++) $sum += max($i % 7, 2, $i % 5) + $terms[$i < 5990 ? $i % 2 : 2] * 2;
    return $sum;
}
set_error_handler(function () { echo 'w'; });
foreach ([7, ' 1.5', '999999999999999999', '9223372036854775807', '007', '3 apples'] as $late) var_dump(run(['12', 3, $late]));
try { run(['1', '2', 'none']); } catch (TypeError $e) { echo $e->getMessage(); }
--EXPECT--
int(112275)
float(112165)
float(2.000000000000011E+19)
float(1.8446744073709565E+20)
int(112275)
wwwwwwwwwwint(112195)
Unsupported operand types: string * int
