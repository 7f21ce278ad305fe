--TEST--
Decimal arithmetic truncates to its scale
--FILE--
<?php
echo json_encode([bcadd('0.1', '-0.25', 1), bcmul('1.25', '-8', 3), bcdiv('2', '3', 5), bcmod('-7.5', '2', 1), bcpow('1.1', '-2', 4), bcpowmod('4', '13', '497'), bcsqrt('2', 10), bcround('-2.5', 0, RoundingMode::HalfEven)]), "\n";
$price = new BcMath\Number('19.90');
echo $price * 3 / '4' + 1, ' ', var_export($price > 19, true), "\n";
--EXPECT--
["-0.1","-10.000","0.66666","-1.5","0.8264","445","1.4142135623","-2"]
15.925 true
