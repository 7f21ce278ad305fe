--TEST--
Converting between encodings
--FILE--
<?php
echo bin2hex(mb_convert_encoding('é𝄞', 'UTF-16LE')), ' ', bin2hex(mb_convert_encoding('é€', 'ISO-8859-1')), ' ', mb_convert_encoding("\x80", 'UTF-8', 'Windows-1252'), "\n";
echo json_encode([mb_check_encoding("\xc3"), mb_scrub("a\xffb"), mb_detect_encoding('é'), mb_detect_encoding("\xe9", ['UTF-8', 'ISO-8859-1'], true), mb_strlen('é', '8bit')]), "\n";
echo mb_encode_numericentity('aé', [0x80, 0xffff, 0, 0xffff]), ' ', bin2hex(iconv('UTF-8', 'ISO-8859-1', 'é')), ' ', iconv_substr('añb', 1, 1), "\n";
--EXPECT--
e90034d81edd e93f €
[false,"a?b","UTF-8","ISO-8859-1",2]
a&#233; e9 ñ
