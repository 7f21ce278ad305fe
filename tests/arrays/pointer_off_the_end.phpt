--TEST--
A pointer that has run off the array starts again in a copy
--FILE--
<?php
$original = [1, 2];
end($original);
next($original);
$copy = $original;
$copy[0] = 5;
var_dump(key($original), key($copy));
--EXPECT--
NULL
int(0)
