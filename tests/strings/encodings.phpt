--TEST--
Encodings, digests and packing
--FILE--
<?php
echo json_encode([base64_encode('abcd'), base64_decode('YW Jj!'), base64_decode('YW!', true), bin2hex("\x01\xff"), hex2bin('4142'), crc32('abc'), md5('abc'), sha1('')]), "\n";
echo addcslashes("a\n\x01z", "\0..\37z"), ' ', stripcslashes('\x41\101\t|'), ' ', addslashes('"\\'), ' ', quoted_printable_encode('é=a'), "\n";
$packed = pack('nvc*', 0x1234, 0x5678, 65, -1) . pack('A4H3E', 'ab', 'abc', 1.5);
echo bin2hex($packed), ' ', json_encode(unpack('nbig/vlittle/c2char/A4text/H3hex/Efloat', $packed)), "\n";
echo json_encode(str_getcsv('a, "b ""c""",,"d', escape: '')), "\n";
--EXPECT--
["YWJjZA==","abc",false,"01ff","AB",891568578,"900150983cd24fb0d6963f7d28e17f72","da39a3ee5e6b4b0d3255bfef95601890afd80709"]
a\n\001\z AA	| \"\\ =C3=A9=3Da
1234785641ff61622020abc03ff8000000000000 {"big":4660,"little":22136,"char1":65,"char2":-1,"text":"ab","hex":"abc","float":1.5}
["a","b \"c\"","","d"]
