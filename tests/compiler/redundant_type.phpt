--TEST--
A compile error ends the program before it starts
--FILE--
<?php
echo "not reached\n";
function f(A|(A&B) $value) {}
--EXPECTF--
Fatal error: Type A&B is redundant as it is more restrictive than type A in %s on line 3
