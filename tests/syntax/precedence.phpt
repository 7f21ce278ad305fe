--TEST--
Operators group as in PHP
--FILE--
<?php
var_dump(-2 ** 2, 2 ** 3 ** 2, 1 + 2 . '3', !$a = 0, null ?? 0 ?: 5, 1 << 2 + 1, true xor true && false);
var_dump('a' . 'b' |> strtoupper(...), 0x1F + 0b11 + 0o17 + 1_000, 9223372036854775808);
--EXPECT--
int(-4)
int(512)
string(2) "33"
bool(true)
int(5)
int(8)
bool(true)
string(2) "AB"
int(1049)
float(9.223372036854776E+18)
