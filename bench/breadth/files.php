<?php
// Files and streams, where the system's share of the time is large.

require __DIR__ . '/../cases.php';

time_cases(<<<'CASES'
file_get_contents($file)
file_put_contents("$folder/other.txt", $text)
file($file)
md5_file($file)
fopen: fclose(fopen($file, 'r'))
fread: rewind($stream); $r = fread($stream, 512);
fgets: rewind($stream); for ($r = 0; fgets($stream) !== false; $r++);
fwrite: $m = fopen('php://memory', 'w+'); foreach ($words as $w) $r = fwrite($m, $w);
feof($stream)
stream_get_contents($stream, null, 0)
~stream_get_meta_data($stream)
stream_set_blocking($stream, true)
stream_isatty($stream)
stream_context_create: stream_context_get_options(stream_context_create(['http' => ['timeout' => 1]]))
flock($stream, LOCK_UN)
~fstat($stream)
file_exists($file)
is_file($file)
is_dir($folder)
is_readable($file)
is_writable($file)
filesize: clearstatcache(); $r = filesize($file);
~filemtime($file)
fileperms($file)
~realpath($file)
glob: count(glob("$folder/f*"))
~getcwd()
sys_get_temp_dir()
umask()
chdir($folder)
tempnam: unlink(tempnam($folder, 'a'))
ftruncate($stream, 1024)
FilesystemIterator: iterator_count(new FilesystemIterator($folder)) > 0
SplFileObject: $r = 0; foreach (new SplFileObject($file) as $line) $r++;
chmod($file, 0644)
touch($file)
mkdir: mkdir("$folder/sub"); $r = rmdir("$folder/sub");
copy: copy($file, "$folder/copy"); rename("$folder/copy", "$folder/moved"); $r = unlink("$folder/moved");
CASES);
