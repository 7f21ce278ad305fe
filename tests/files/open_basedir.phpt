--TEST--
open_basedir can only be narrowed, and links do not lead out of it
--FILE--
<?php
mkdir($directory = realpath(sys_get_temp_dir()) . '/confined' . getmypid());
symlink(PHP_BINARY, "$directory/link");
register_shutdown_function(fn() => exec('rm -r ' . escapeshellarg($directory)));
ini_set('open_basedir', $directory);
var_dump(file_put_contents("$directory/inside", 'x'), @fopen("$directory/link", 'r'), @is_dir("$directory/.."));
var_dump(ini_set('open_basedir', '/'));
--EXPECT--
int(1)
bool(false)
bool(false)
bool(false)
