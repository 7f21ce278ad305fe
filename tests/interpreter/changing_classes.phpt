--TEST--
A site that has seen one class respects the next one's visibility, types, hooks and magic
--FILE--
<?php
class Plain { public $p = 1; function m() { return 'plain'; } }
class Typed { public $q; public float $p = 2; static function m() { return 'static'; } }
class Hooked { public $p { get => 3; set { echo "set "; } } function __call($name, $_) { return "magic $name"; } }
class Hidden { private $p = 4; private function m() {} }
class Fixed { function __construct(public readonly int $p = 5) {} }
foreach ([new Plain, new Plain, new Typed, new Hooked, new Hidden, new Fixed, new Plain] as $o) {
    foreach ([fn() => $o->p, fn() => $o->p = 7, fn() => ++$o->p, fn() => $o->m()] as $use) {
        try { echo var_export($use(), true), ' '; } catch (Error $e) { echo $e->getMessage(), '. '; }
    }
    echo "\n";
}
--EXPECT--
1 7 8 'plain' 
1 7 8 'plain' 
2.0 7.0 8.0 'static' 
3 set 7 set 4 'magic m' 
Cannot access private property Hidden::$p. Cannot access private property Hidden::$p. Cannot access private property Hidden::$p. Call to private method Hidden::m() from global scope. 
5 Cannot modify readonly property Fixed::$p. Cannot modify readonly property Fixed::$p. Call to undefined method Fixed::m(). 
1 7 8 'plain'
