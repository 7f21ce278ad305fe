--TEST--
A generator whose inner one is finished from outside keeps the last value until it moves on
--FILE--
<?php
function outer($inner) { $result = yield from $inner; yield $result; }
$inner = (function () { yield 1; return 2; })();
$outer = outer($inner);
var_dump($outer->current());
$inner->next();
var_dump($outer->current());
$outer->next();
var_dump($outer->current());
--EXPECT--
int(1)
int(1)
int(2)
