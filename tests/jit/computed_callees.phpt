--TEST--
Classes and methods that are named at run time may change
--FILE--
<?php
class A { const N = 1; function m($n) { return $n + 1; } static function s() { return static::N; } function __destruct() { $GLOBALS['gone']++; } }
class B extends A { const N = 2; function m($n) { return $n + 2; } function r(&$n) { return ++$n; } }
function run() {
    for ($i = $total = 0; $i < 20000; $i++) {
        $name = $i < 15000 ? 'A' : ($i < 18000 ? 'B' : '\a');
        $object = new $name();
        $pair = [$object, $i == 17000 ? 'r' : 'm'];
        $total += $name::s() + $object::N + (int) ($object instanceof $name) + $pair($i) + (new $name())::s();
        $total += @call_user_func($pair, $i) + @call_user_func_array($pair, [$i]) + call_user_func_array(fn ($a, $b) => $a - $b, $i < 19000 ? [$i, 1] : ['b' => $i, 'a' => 1]);
    }
    return $total;
}
$gone = 0;
echo run(), ' ', $gone, "\n";
--EXPECT--
761032984 39998
