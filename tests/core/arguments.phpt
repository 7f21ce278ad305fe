--TEST--
Built-ins coerce, skip and refuse arguments as PHP does
--FILE--
<?php
var_dump(str_pad(12, '4', pad_type: STR_PAD_LEFT), strlen(null));
foreach ([fn() => strlen([]), fn() => str_replace(new stdClass, '', ''), fn() => fclose(1), fn() => preg_replace_callback('/a/', 'nope', '')] as $call) {
    try { $call(); } catch (TypeError $e) { echo $e->getMessage(), "\n"; }
}
--EXPECTF--
Deprecated: strlen(): Passing null to parameter #1 ($string) of type string is deprecated in %s on line %d
string(4) "  12"
int(0)
strlen(): Argument #1 ($string) must be of type string, array given
str_replace(): Argument #1 ($search) must be of type array|string, stdClass given
fclose(): Argument #1 ($stream) must be of type resource, int given
preg_replace_callback(): Argument #2 ($callback) must be a valid callback, function "nope" not found or invalid function name
