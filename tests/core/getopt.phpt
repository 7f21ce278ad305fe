--TEST--
getopt reads short and long options
--FILE--
<?php
$code = 'echo json_encode([getopt("ab:c:", ["long:", "flag"], $rest), $rest]);';
passthru(escapeshellarg(PHP_BINARY) . " -n -r " . escapeshellarg($code) . " -- -ab1 -a --long=x --flag -c y rest");
--EXPECT--
[{"a":[false,false],"b":"1","long":"x","flag":false,"c":"y"},7]
