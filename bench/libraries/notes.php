<?php
// Parsedown: turns Markdown into HTML (nested arrays, methods with computed names).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Parsedown/Parsedown.php';

$size = (int) ($argv[1] ?? 800);

$text = '';
for ($part = 0; $part < 20; $part++) {
    $text .= "# Part $part\n\nSome *light* and **heavy** words, `code` and a [link](http://example.com/$part) & more.\nNext line\n\n"
        . "- a\n- b\n  - c $part\n\n> quoted\n\n    code $part\n\n|a|b|\n|-|-|\n|1|$part|\n\n";
}
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $checksum = crc32($checksum . new Parsedown()->text($text . $n));
}
echo $checksum, "\n";
