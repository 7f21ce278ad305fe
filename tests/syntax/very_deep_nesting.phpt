--TEST--
Source that nests 20,000 levels deep compiles, runs and is freed
--INI--
memory_limit=1G
--FILE--
<?php
function nest($open, $core, $close) { return str_repeat($open, 20000) . $core . str_repeat($close, 20000); }
var_dump(eval('return ' . nest('(', '1', ')') . ';'));
var_dump(eval('return ' . nest('fn() => ', '1', '') . ';') instanceof Closure);
eval(nest('if (true) {', 'echo "inside\n";', '}'));
--EXPECT--
int(1)
bool(true)
inside
