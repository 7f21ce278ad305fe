--TEST--
Classes, aliases and functions that are declared after code was compiled take effect
--FILE--
<?php
namespace App;
class Base { public $size = 1; function name() { return 1; } }
function measure(Base $thing) { return $thing->name() + $thing->size + ($thing instanceof Later ? 1000 : 0); }
function run(Base $thing) { for ($i = $sum = 0; $i < 5000; $i++) $sum += measure($thing); return $sum; }
echo run(new Base), ' ';
eval('namespace App; class Derived extends Base { public $size { get => 10; } function name() { return 100; } }');
echo run(new Derived), ' ';
class_alias(Derived::class, 'App\Later');
echo run(new Derived);
--EXPECT--
10000 550000 5550000
