--TEST--
An object of an unknown class can only be serialised again
--FILE--
<?php
$object = unserialize('O:7:"Missing":1:{s:1:"a";i:1;}');
try { $object->a = 2; } catch (Error $error) { echo substr($error->getMessage(), 0, 118), "\n"; }
echo serialize($object);
--EXPECT--
The script tried to modify a property on an incomplete object. Please ensure that the class definition "Missing" of th
O:7:"Missing":1:{s:1:"a";i:1;}
