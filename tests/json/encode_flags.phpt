--TEST--
json_encode escapes and indents as its flags ask
--FILE--
<?php
$value = ['text' => "é/<\"\n😀", 'list' => [1.0, 1e30, []], 'object' => new stdClass];
echo json_encode($value), "\n";
echo json_encode($value, JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE | JSON_HEX_TAG | JSON_PRESERVE_ZERO_FRACTION), "\n";
echo json_encode(["\xFF", NAN], JSON_PARTIAL_OUTPUT_ON_ERROR), json_last_error_msg();
--EXPECT--
{"text":"\u00e9\/<\"\n\ud83d\ude00","list":[1,1.0e+30,[]],"object":{}}
{
    "text": "é\/\u003C\"\n😀",
    "list": [
        1.0,
        1.0e+30,
        []
    ],
    "object": {}
}
[null,0]Inf and NaN cannot be JSON encoded
