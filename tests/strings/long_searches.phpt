--TEST--
Searches find what lies across the edges of their blocks
--FILE--
<?php
foreach ([0, 14, 15, 63, 64, 254, 255, 1086, 1087, 3000] as $at) {
    $text = str_repeat('-', $at) . 'aAab' . str_repeat('-', 300);
    echo stripos($text, 'AAB'), ' ', strrpos($text, 'Aab'), ' ', strcspn($text, 'bB'), ' ', strspn($text, '-xyzwa'), ' ';
    echo strlen(explode('Aa', $text)[0]), ' ', substr_count($text, '--'), ' ', crc32(str_ireplace('aa', '<>!', $text)), ' ';
    echo strcasecmp($text, strtr($text, 'Ab', 'aC')), ' ', strcmp($text, strtr($text, 'b', 'e')) <=> 0, "\n";
}
$pairs = array_combine(range(1, 30), range(101, 130)) + ['1x' => 'X'];
echo strtr('1 12 123 1x', $pairs), ' ', strtr('abcab', 'aba', 'xyz'), ' ', implode(' and ', [0, 9999, 10000, -1, 100000000]), "\n";
printf("%.2f %.2f %.0f %.3f %s\n", 1.005, 2.675, 2.5, 0.0004, json_encode([0.5, -1.25, 100.001, 1e14, 3.0]));
--EXPECT--
1 1 3 1 1 150 285850117 -1 -1
15 15 17 15 15 157 906304045 -1 -1
16 16 18 16 16 157 2086053233 -1 -1
64 64 66 64 64 181 2882570436 -1 -1
65 65 67 65 65 182 2770151999 -1 -1
255 255 257 255 255 277 15508648 -1 -1
256 256 258 256 256 277 3786554208 -1 -1
1087 1087 1089 1087 1087 693 3198877018 -1 -1
1088 1088 1090 1088 1088 693 2998922761 -1 -1
3001 3001 3003 3001 3001 1650 1049438165 -1 -1
101 112 112103 X zyczy 0 and 9999 and 10000 and -1 and 100000000
1.00 2.67 2 0.000 [0.5,-1.25,100.001,100000000000000,3]
