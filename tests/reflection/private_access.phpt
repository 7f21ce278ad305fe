--TEST--
Reflection reaches private members
--FILE--
<?php
class Vault {
    private $secret = 1;
    private static function twice($number) { return 2 * $number; }
}
$property = new ReflectionProperty('Vault', 'secret');
$property->setValue($vault = new Vault, 21);
echo new ReflectionMethod('Vault', 'twice')->invoke(null, $property->getValue($vault)), "\n";
--EXPECT--
42
