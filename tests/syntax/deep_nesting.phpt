--TEST--
Deep expressions need no deep native stack
--FILE--
<?php
echo eval('return ' . str_repeat('(', 3000) . '1' . str_repeat(')', 3000) . ';'), "\n";
$one = 1;
echo eval('return $one' . str_repeat(' + $one', 5000) . ';'), "\n";
--EXPECT--
1
5001
