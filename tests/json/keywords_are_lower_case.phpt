--TEST--
true, false and null are only read in lower case
--FILE--
<?php
foreach (['true', 'TRUE', '[nulL]', 'False'] as $text) echo var_export(json_decode($text), true), ' ', json_last_error_msg(), "\n";
--EXPECT--
true No error
NULL Syntax error
NULL Syntax error
NULL Syntax error
