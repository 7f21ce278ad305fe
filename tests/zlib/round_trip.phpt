--TEST--
Strings, pieces and files come back as they were
--FILE--
<?php
$text = str_repeat('Hathi remembers. ', 20);
echo bin2hex(gzdeflate($text)), "\n";
var_dump(gzdecode(gzencode($text)) === $text, zlib_decode(gzcompress($text)) === $text, gzinflate(gzdeflate($text), 10));
$deflate = deflate_init(ZLIB_ENCODING_RAW);
$packed = deflate_add($deflate, 'one ') . deflate_add($deflate, 'two', ZLIB_FINISH);
echo inflate_add(inflate_init(ZLIB_ENCODING_RAW), $packed), "\n";
$file = tempnam(sys_get_temp_dir(), 'hathi');
file_put_contents("compress.zlib://$file", "a\nb\n");
echo json_encode(gzfile($file)), "\n";
unlink($file);
--EXPECTF--
f3482cc9c854284acd4dcd4d4a2d2ad653f01815a0540000

Warning: gzinflate(): insufficient memory in %s on line %d
bool(true)
bool(true)
bool(false)
one two
["a\n","b\n"]
