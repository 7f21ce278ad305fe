--TEST--
An object is above null, even one that is false
--FILE--
<?php
function order($value): string { return json_encode([$value == null, null != $value, $value <=> null, null < $value]); }
$answers = [];
for ($i = 0; $i < 600; $i++) {
    $values = [new stdClass(), null, false, true, simplexml_load_string('<a/>'), '', '0', 0];
    $answers[$which = $i % ($i < 300 ? 5 : 8)][order($values[$which])] = true;
}
foreach ($answers as $seen) echo implode(' ', array_keys($seen)), "\n";
--EXPECT--
[false,true,1,true]
[true,false,0,false]
[true,false,0,false]
[false,true,1,true]
[false,true,1,true]
[true,false,0,false]
[false,true,1,true]
[true,false,0,false]
