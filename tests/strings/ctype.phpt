--TEST--
Character classes
--FILE--
<?php
echo json_encode([ctype_digit('12'), ctype_digit(''), ctype_space("\v\n"), ctype_alnum('a_'), ctype_punct('!?')]), "\n";
var_dump(ctype_digit(53));
--EXPECTF--
[true,false,true,false,true]

Deprecated: ctype_digit(): Argument of type int will be interpreted as string in the future in %s on line %d
bool(true)
