--TEST--
Natural comparison
--FILE--
<?php
$names = ['img12', 'img10', 'IMG2', 'img2', 'img 1', 'img02', 'img', 'imga', '', 'img1.5', 'img1.10'];
foreach ($names as $first) {
    foreach ($names as $second) echo strnatcmp($first, $second) + 1, strnatcasecmp($first, $second) + 1, ' ';
    echo "\n";
}
--EXPECT--
11 22 22 22 22 22 22 00 22 22 22 
00 11 22 22 22 22 22 00 22 22 22 
00 00 11 01 02 02 02 00 22 02 02 
00 00 21 11 22 22 22 00 22 22 22 
00 00 20 00 11 22 22 00 22 00 00 
00 00 20 00 00 11 22 00 22 00 00 
00 00 20 00 00 00 11 00 22 00 00 
22 22 22 22 22 22 22 11 22 22 22 
00 00 00 00 00 00 00 00 11 00 00 
00 00 20 00 22 22 22 00 22 11 00 
00 00 20 00 22 22 22 00 22 22 11
