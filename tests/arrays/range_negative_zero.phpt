--TEST--
A range keeps the sign of its first zero
--FILE--
<?php
echo implode(' ', [...range(-0.0, 1, 0.5), ...range(0.5, -0.5, 0.5)]), "\n";
--EXPECT--
-0 0.5 1 0.5 0 -0.5
