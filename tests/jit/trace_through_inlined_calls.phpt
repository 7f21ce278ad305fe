--TEST--
A trace shows the frames and arguments of inlined calls
--FILE--
<?php
final class Gate {
    function pass(int $n) { return $this->check($n, [$n]); }
    private function check(int $n, array $with) { return $n < 9000 ? $n : throw new Exception("at $n"); }
}
function walk(Gate $gate) { for ($i = 0; ; $i++) $gate->pass($i); }
try { walk(new Gate); } catch (Exception $e) {
    echo $e->getMessage(), ' ', $e->getLine(), "\n";
    foreach ($e->getTrace() as $frame) echo $frame['function'], ' ', $frame['line'], ' ', json_encode($frame['args']), "\n";
}
--EXPECT--
at 9000 4
check 3 [9000,[9000]]
pass 6 [9000]
walk 7 [{}]
