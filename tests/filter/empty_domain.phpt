--TEST--
An empty string is a domain, and no host name
--FILE--
<?php
var_dump(filter_var('', FILTER_VALIDATE_DOMAIN), filter_var('', FILTER_VALIDATE_DOMAIN, FILTER_FLAG_HOSTNAME));
--EXPECT--
string(0) ""
bool(false)
