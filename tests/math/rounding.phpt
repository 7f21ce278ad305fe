--TEST--
Rounding works on the decimal that was written
--FILE--
<?php
echo json_encode([round(1.005, 2), round(-2.5), round(2.5, 0, RoundingMode::HalfEven), round(1234, -2), round(1.21, 1, RoundingMode::PositiveInfinity), floor(-0.5)]), "\n";
echo json_encode([number_format(1234567.891, 2), number_format(-0.004, 2), number_format(PHP_INT_MAX), number_format(1250, -2, ',', '.')]), "\n";
--EXPECT--
[1.01,-3,2,1200,1.3,-1]
["1,234,567.89","0.00","9,223,372,036,854,775,807","1.300"]
