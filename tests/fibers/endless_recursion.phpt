--TEST--
Endless recursion through a built-in throws
--FILE--
<?php
function spin() { array_map('spin', [1]); }
ini_set('memory_limit', '1G');
try { spin(); } catch (Error $e) { echo substr($e->getMessage(), 0, 23), "\n"; }
--EXPECT--
Maximum call stack size
