--TEST--
One call site takes closures, names, pairs and invokable objects
--FILE--
<?php
function twice($n) { return 2 * $n; }
class Tool {
    function __invoke($n) { return $n + 1; }
    function twice($n) { return 3 * $n; }
    static function negate($n) { return -$n; }
    private function hidden($n) {}
}
function apply($callable, $n) { return $callable($n); }
$callables = [fn($n) => $n, 'twice', 'abs', 'Tool::negate', [new Tool, 'twice'], ['Tool', 'negate'], [new Tool, 'negate'], new Tool];
for ($i = $sum = 0; $i < 8000; $i++) $sum += apply($callables[$i % 8], $i);
echo $sum, "\n";
foreach ([[new Tool, 'hidden'], [new stdClass, 'twice'], 'compact', 'none'] as $callable) {
    try { apply($callable, 'n'); } catch (Error $e) { echo $e->getMessage(), "\n"; }
}
--EXPECT--
19990000
Call to private method Tool::hidden() from global scope
Call to undefined method stdClass::twice()
Cannot call compact() dynamically
Call to undefined function none()
