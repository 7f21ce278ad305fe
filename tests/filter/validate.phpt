--TEST--
Validating and sanitising
--FILE--
<?php
echo json_encode([
    filter_var(' 12 ', FILTER_VALIDATE_INT), filter_var('012', FILTER_VALIDATE_INT), filter_var('0x1F', FILTER_VALIDATE_INT, FILTER_FLAG_ALLOW_HEX),
    filter_var('9', FILTER_VALIDATE_INT, ['options' => ['max_range' => 5, 'default' => 3]]), filter_var('1,000.5', FILTER_VALIDATE_FLOAT, FILTER_FLAG_ALLOW_THOUSAND),
    filter_var('maybe', FILTER_VALIDATE_BOOL, FILTER_NULL_ON_FAILURE), filter_var('10.0.0.1', FILTER_VALIDATE_IP, FILTER_FLAG_NO_PRIV_RANGE),
    filter_var('a.b@example.org', FILTER_VALIDATE_EMAIL), filter_var('http://-bad', FILTER_VALIDATE_URL), filter_var(['<a>'], FILTER_SANITIZE_SPECIAL_CHARS, FILTER_REQUIRE_ARRAY),
]), "\n";
--EXPECT--
[12,false,31,3,1000.5,null,false,"a.b@example.org",false,["&#60;a&#62;"]]
