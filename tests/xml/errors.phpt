--TEST--
Errors can be collected, and deep documents are refused
--FILE--
<?php
libxml_use_internal_errors(true);
var_dump(simplexml_load_string("<a>\n<b></a>"), libxml_get_errors()[0]->line);
var_dump(simplexml_load_string(str_repeat('<a>', 100000) . str_repeat('</a>', 100000)));
--EXPECT--
bool(false)
int(2)
bool(false)
