--TEST--
Sections, arrays, constants and types in ini text
--FILE--
<?php
const ANSWER = 42;
$text = "a = on\n[s]\nb[] = ANSWER | 1\nb[k] = \"x\" y ; note\nc = 1.5\nd = null\n";
foreach ([INI_SCANNER_NORMAL, INI_SCANNER_RAW, INI_SCANNER_TYPED] as $mode) {
    echo json_encode(parse_ini_string($text, true, $mode)), "\n";
}
--EXPECT--
{"a":"1","s":{"b":{"0":"43","k":"xy"},"c":"1.5","d":""}}
{"a":"on","s":{"b":{"0":"ANSWER | 1","k":"\"x\" y"},"c":"1.5","d":"null"}}
{"a":true,"s":{"b":{"0":43,"k":"xy"},"c":1.5,"d":null}}
