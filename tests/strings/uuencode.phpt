--TEST--
uuencode round trips
--FILE--
<?php
echo $encoded = convert_uuencode(str_repeat("test\0", 10)), bin2hex(substr(convert_uudecode($encoded), -6)), "\n";
--EXPECT--
M=&5S=`!T97-T`'1E<W0`=&5S=`!T97-T`'1E<W0`=&5S=`!T97-T`'1E<W0`
%=&5S=```
`
007465737400
