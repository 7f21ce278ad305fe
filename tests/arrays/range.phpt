--TEST--
range counts in integers, floats or bytes
--FILE--
<?php
echo json_encode([range(5, 0, 2), range(0, 1, 0.25), range('a', 'e', 2), range('1', '3'), range(1, 2, 1.0)]), "\n";
try { range(1, 3, -1); } catch (ValueError $error) { echo $error->getMessage(); }
--EXPECT--
[[5,3,1],[0,0.25,0.5,0.75,1],["a","c","e"],["1","2","3"],[1,2]]
range(): Argument #3 ($step) must be greater than 0 for increasing ranges
