--TEST--
A generator keeps the last value of a delegate that something else finished
--FILE--
<?php
function inner() { yield 1; }
function outer($inner) { yield from $inner; yield 2; }
$outer = outer($inner = inner());
var_dump($outer->current());
$inner->next();
var_dump($outer->current());
$outer->next();
var_dump($outer->current());
--EXPECT--
int(1)
int(1)
int(2)
