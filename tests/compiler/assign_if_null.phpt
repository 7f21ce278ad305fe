--TEST--
??= computes its target once
--FILE--
<?php
function key_of($key) { echo "key $key\n"; return $key; }
$map = ['set' => 1];
var_dump($map[key_of('set')] ??= 2, $map[key_of('new')][key_of('inner')] ??= 3);
--EXPECT--
key set
key new
key inner
int(1)
int(3)
