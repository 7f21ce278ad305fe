--TEST--
realpath forgets its answers when the program changes the tree
--FILE--
<?php
mkdir($folder = realpath(sys_get_temp_dir()) . '/real-' . bin2hex(random_bytes(6)));
touch("$folder/a");
touch("$folder/b");
symlink("$folder/a", "$folder/link");
echo basename(realpath("$folder/link"));
unlink("$folder/link");
var_dump(realpath("$folder/link"));
symlink("$folder/b", "$folder/link");
echo basename(realpath("$folder/link")), "\n";
array_map(unlink(...), ["$folder/link", "$folder/a", "$folder/b"]);
rmdir($folder);
--EXPECT--
abool(false)
b
