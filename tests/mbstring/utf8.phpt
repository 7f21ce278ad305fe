--TEST--
Positions and lengths are in characters
--FILE--
<?php
$text = 'größe 日本';
echo json_encode([mb_strlen($text), mb_substr($text, 2, -4), mb_strpos($text, '日'), mb_strripos($text, 'Ö'), mb_strwidth($text), mb_str_split('añb', 2)], JSON_UNESCAPED_UNICODE), "\n";
echo json_encode([mb_strtoupper($text), mb_convert_case("l'été ǆ x", MB_CASE_TITLE), mb_convert_case('Straße', MB_CASE_FOLD), mb_strtolower('ΟΔΟΣ')], JSON_UNESCAPED_UNICODE), "\n";
echo json_encode([mb_strimwidth($text, 0, 9, '…'), mb_strcut($text, 3, 4), mb_str_pad('é', 4, 'ab', STR_PAD_LEFT), mb_trim("\u{3000}a "), mb_ord('€'), mb_chr(233)], JSON_UNESCAPED_UNICODE), "\n";
--EXPECT--
[8,"öß",6,2,10,["añ","b"]]
["GRÖSSE 日本","L'été ǅ X","strasse","οδος"]
["größe 日…","öß","abaé","a",8364,"é"]
