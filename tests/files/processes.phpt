--TEST--
A child process is fed and read through pipes
--FILE--
<?php
$process = proc_open([PHP_BINARY, '-n', '-r', 'echo strtoupper(fgets(STDIN)); exit(3);'], [['pipe', 'r'], ['pipe', 'w']], $pipes);
fwrite($pipes[0], "hello\n");
[$read, $none] = [[$pipes[1]], null];
var_dump(stream_select($read, $none, $none, 30), fgets($pipes[1]), proc_close($process));
putenv('GREETING=hi there');
var_dump(exec('echo "$GREETING"; exit 2', $lines, $code), $code);
--EXPECT--
int(1)
string(6) "HELLO
"
int(3)
string(8) "hi there"
int(2)
