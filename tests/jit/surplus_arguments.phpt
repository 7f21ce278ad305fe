--TEST--
A closure keeps the arguments that it has no parameters for
--FILE--
<?php
class Noted {
    function __construct(public string $name, public bool $speaks) {}
    function __destruct() { if ($this->speaks) echo "~$this->name "; }
}
$closures = [
    fn() => func_num_args(),
    fn($a) => count(func_get_args()) + count(get_defined_vars()) + (int) isset(${''}),
    function ($a, $b = 0) { $local = new Noted('local', $a === 5001); return count(debug_backtrace()[0]['args']); },
    fn($a) => $a,
];
function run(Closure $closure) {
    for ($i = $sum = 0; $i < 6000; $i++) {
        $sum += $closure($i) + $closure($i, [$i]) + $closure($i, 0, new Noted('surplus', $i === 5001)) + $closure($i, 1, 2, 3);
    }
    return $sum + array_sum(array_map($closure, range(1, 3000), range(1, 3000)));
}
foreach ($closures as $closure) echo run($closure), "\n";
$fails = fn(int $n) => intdiv(1, 7000 - $n);
try { for ($i = 0; ; $i++) $fails($i, "key $i"); } catch (Error $e) { echo json_encode($e->getTrace()[1]['args']); }
--EXPECT--
~surplus 66000
~surplus 93000
~local ~local ~local ~surplus ~local 66000
~surplus 76489500
[7000,"key 7000"]
