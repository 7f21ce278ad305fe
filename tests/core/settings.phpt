--TEST--
Changing and restoring settings
--FILE--
<?php
var_dump(ini_set('precision', 3), ini_get('precision'), ini_set('no.such', 1), ini_parse_quantity('0x10k'));
echo M_PI, "\n";
ini_restore('precision');
echo M_PI, "\n";
--EXPECT--
string(2) "14"
string(1) "3"
bool(false)
int(16384)
3.14
3.1415926535898
