--TEST--
json_decode tells its errors apart
--FILE--
<?php
foreach (['[1}', '[[1]]', '"\ud800"', "\"\x01\"", "\"\xFF\"", '{"\u0000a":1}', '01', '[1,]'] as $json) {
    json_decode($json, false, 2);
    echo json_last_error_msg(), "\n";
}
--EXPECT--
State mismatch (invalid or malformed JSON)
Maximum stack depth exceeded
Single unpaired UTF-16 surrogate in unicode escape
Control character error, possibly incorrectly encoded
Malformed UTF-8 characters, possibly incorrectly encoded
The decoded property name is invalid
Syntax error
Syntax error
