--TEST--
Files and directories
--FILE--
<?php
$root = tempnam(sys_get_temp_dir(), 'hathi');
unlink($root);
mkdir("$root/a/b", recursive: true);
file_put_contents("$root/x.txt", "1\n\n");
file_put_contents("$root/x.txt", ['2', "\n"], FILE_APPEND | LOCK_EX);
copy("$root/x.txt", "$root/y.txt");
touch("$root/y.txt", 86400);
echo json_encode([scandir($root), array_map(basename(...), glob("$root/*.txt")), filesize("$root/y.txt"), filemtime("$root/y.txt"), is_dir("$root/a")]), "\n";
echo json_encode(file("$root/y.txt", FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES)), "\n";
echo json_encode([unlink("$root/x.txt"), unlink("$root/y.txt"), rmdir("$root/a/b"), rmdir("$root/a"), rmdir($root), file_exists($root)]), "\n";
fopen('/no/such/file', 'r');
--EXPECTF--
[[".","..","a","x.txt","y.txt"],["x.txt","y.txt"],5,86400,true]
["1","2"]
[true,true,true,true,true,false]

Warning: fopen(/no/such/file): Failed to open stream: No such file or directory in %s on line %d
