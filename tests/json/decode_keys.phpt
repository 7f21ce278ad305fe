--TEST--
Decoded keys may repeat or be numbers
--FILE--
<?php
var_dump(json_decode('{"a":1,"b":-0,"a":12345678901234567890,"7":"\ud83d\ude00"}', true));
var_dump(json_decode('{"7":{}}'));
--EXPECT--
array(3) {
  ["a"]=>
  float(1.2345678901234567E+19)
  ["b"]=>
  int(0)
  [7]=>
  string(4) "😀"
}
object(stdClass)#2 (1) {
  ["7"]=>
  object(stdClass)#1 (0) {
  }
}
