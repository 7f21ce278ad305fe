--TEST--
The parts of a path
--FILE--
<?php
echo json_encode([dirname('/a/b//c/', 2), dirname('a'), dirname('/'), basename('/a/b.txt/', '.txt'), pathinfo('/a/b.tar.gz'), fnmatch('*.tx?', 'a.txt')], JSON_UNESCAPED_SLASHES), "\n";
--EXPECT--
["/a",".","/","b",{"dirname":"/a","basename":"b.tar.gz","extension":"gz","filename":"b.tar"},true]
