--TEST--
date.timezone refuses a zone that does not exist
--FILE--
<?php
var_dump(ini_set('date.timezone', 'Mars/Olympus'), ini_set('date.timezone', 'Asia/Tokyo') !== false, date('T', 0));
--EXPECTF--
Warning: ini_set(): Invalid date.timezone value 'Mars/Olympus', using 'UTC' instead in %s on line %d
bool(false)
bool(true)
string(3) "JST"
