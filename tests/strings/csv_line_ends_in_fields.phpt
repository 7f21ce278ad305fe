--TEST--
An unenclosed field loses one line ending, wherever it is
--FILE--
<?php
foreach (["a\n\n,b\r\n,\"c\"\n,\"d\"x\n\n", "\"a\"\n\n", "\n\n\n", "a\r\r,b\n\r", "\r,"] as $text) echo json_encode(str_getcsv($text, escape: '')), "\n";
--EXPECT--
["a\n","b","c\n","dx\n"]
["a\n"]
["\n"]
["a\r","b"]
["",""]
