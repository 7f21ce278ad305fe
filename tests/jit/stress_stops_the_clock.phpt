--TEST--
Time that a stress mode spends compiling is left out of hrtime()
--INI--
hathi.stress=jit
--FILE--
<?php
// The span of hrtime() encloses the other, so it is the shorter only if its clock has stopped.
$monotonic = hrtime(true);
$wall = microtime(true);
for ($i = 0; $i < 200; $i++) {
    eval("(function (\$n) { return \$n + $i; })(1);");
}
$wall = microtime(true) - $wall;
var_dump((hrtime(true) - $monotonic) / 1e9 < $wall);
--EXPECT--
bool(true)
