--TEST--
What an argument or a pattern can take a reference from
--FILE--
<?php
function change(&$value) { $value = 'changed'; }
function pair() { return [1, 2]; }
change($alias = &$original);
var_dump($original);
set_error_handler(function ($level, $message) { echo $message, "\n"; });
[&$first] = pair();
function &number(): int { $value = 0; try { return $value; } finally { $value = 'text'; } }
try { number(); } catch (TypeError $e) { echo $e->getMessage(), "\n"; }
--EXPECT--
string(7) "changed"
Attempting to set reference to non referenceable value
number(): Return value must be of type int, string returned
