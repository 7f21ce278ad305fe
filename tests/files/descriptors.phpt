--TEST--
stream_select takes high descriptors, and a closed peer gives a notice
--FILE--
<?php
posix_setrlimit(POSIX_RLIMIT_NOFILE, 1200, 1200);
$pairs = [];
while ($pair = @stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0)) $pairs[] = $pair;
echo error_get_last()['message'], "\n";
[$near, $far] = array_pop($pairs);
fwrite($near, 'x');
$read = ['far' => $far, 'quiet' => $pairs[0][0]];
var_dump(stream_select($read, $none, $none, 1), array_keys($read));
fclose($far);
var_dump(@fwrite($near, 'x'));
echo error_get_last()['message'], "\n";
--EXPECT--
stream_socket_pair(): Failed to create sockets: [24]: Too many open files
int(1)
array(1) {
  [0]=>
  string(3) "far"
}
bool(false)
fwrite(): Send of 1 bytes failed with errno=32 Broken pipe
