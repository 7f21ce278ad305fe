--TEST--
The list of classes follows later declarations
--FILE--
<?php
$before = get_declared_classes();
eval('class Late {} interface Later {} enum Latest {}');
class_alias('Late', 'Other');
echo json_encode([array_values(array_diff(get_declared_classes(), $before)), array_slice(get_declared_interfaces(), -1)]), "\n";
var_dump(in_array('stdClass', $before), method_exists('Exception', 'GETmessage'), function_exists('StrLen'));
--EXPECT--
[["Late","Latest","other"],["Later"]]
bool(true)
bool(true)
bool(true)
