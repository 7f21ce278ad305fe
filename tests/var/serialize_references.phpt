--TEST--
Serialising keeps shared objects and references
--FILE--
<?php
$object = new stdClass;
$array = [$object, $object, 1];
$array[3] = &$array[2];
echo $text = serialize($array), "\n";
$copy = unserialize($text);
$copy[2]++;
var_dump($copy[0] === $copy[1], $copy[3]);
--EXPECT--
a:4:{i:0;O:8:"stdClass":0:{}i:1;r:2;i:2;i:1;i:3;R:4;}
bool(true)
int(2)
