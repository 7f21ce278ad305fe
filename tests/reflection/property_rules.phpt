--TEST--
Reflection reads and writes a property by all its rules
--FILE--
<?php
class Box { private int $size = 1; public $linked; public readonly int $fixed; public int $doubled { set => $value * 2; } }
$box = new Box();
$box->linked = &$outside;
foreach (['size' => '7', 'linked' => 2, 'fixed' => 3, 'doubled' => 4] as $name => $value) {
    $property = new ReflectionProperty(Box::class, $name);
    $property->setValue($box, $value);
    var_dump($property->getValue($box));
}
echo $outside, "\n";
try { (new ReflectionProperty(Box::class, 'fixed'))->setValue($box, 5); } catch (Error $error) { echo $error->getMessage(); }
--EXPECT--
int(7)
int(2)
int(3)
int(8)
2
Cannot modify readonly property Box::$fixed
