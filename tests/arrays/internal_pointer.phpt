--TEST--
The internal pointer is copied with the array and survives removals
--FILE--
<?php
$letters = ['a', 'b', 'c'];
next($letters);
$copy = $letters;
unset($letters[1]);
var_dump(current($letters), key($copy), end($copy), next($copy), prev($copy), reset($copy));
--EXPECT--
string(1) "c"
int(1)
string(1) "c"
bool(false)
bool(false)
string(1) "a"
