--TEST--
Malformed ini text is refused, and lines may end in CR
--FILE--
<?php
foreach (['a=^1', 'a=1|', 'a=()', 'a=~', "a[]\nb=1", "a=1\n]", "[s\n", "a=1\r\r\n{", "a=007\nb=\nc= ;d\ne=\"\"", "a=1\0\nb=2"] as $text) {
    error_clear_last();
    echo json_encode(@parse_ini_string($text, true, INI_SCANNER_TYPED)), "\n";
}
@parse_ini_string("a=1\r\r\n{");
echo error_get_last()['message'];
@parse_ini_string("[s\n");
echo error_get_last()['message'];
--EXPECT--
false
false
false
false
false
false
false
false
{"a":7,"b":"","c":"","e":""}
{"a":1}
syntax error, unexpected '{' in Unknown on line 3
syntax error, unexpected end of file, expecting ']' in Unknown on line 1
