--TEST--
A closure that was never allocated has its id, its object and its variables when it escapes at last
--FILE--
<?php
class Maker {
    public int $base = 3;
    function adder(int $by) { return fn(int $n) => $n < 20000 ? $n + $by + $this->base : throw new Exception; }
    function namer(&$calls) { return static function () use (&$calls) { $calls++; return static::class; }; }
    static function counter() { return function () { static $n = 0; return ++$n; }; }
    function __destruct() { echo "~maker\n"; }
}
class Child extends Maker {}
function twice(callable $f, int $n) { return $f($f($n)); }
function run(Maker $maker) {
    for ($i = $sum = $calls = 0; ; $i++) {
        [$add, $name] = [$maker->adder($i), $maker->namer($calls)];
        $sum += twice($add, 1) + strlen($name()) + Maker::counter()();
        if ($i === 9000) return [$sum, $calls, $add, $name];
    }
}
[$sum, $calls, $add, $name] = run(new Child);
echo "$sum $calls ", $add(1), ' ', $name(), ' ', spl_object_id($add), ' ', spl_object_id($name), "\n";
unset($add);
echo 'end';
--EXPECT--
81126013 9001 9004 Child 2 3
~maker
end
