--TEST--
A server and its client talk over a Unix socket
--FILE--
<?php
$path = tempnam(sys_get_temp_dir(), 'hathi');
unlink($path);
$server = stream_socket_server("unix://$path");
$client = stream_socket_client("unix://$path");
$accepted = stream_socket_accept($server);
fwrite($client, "ping\n");
var_dump(stream_socket_recvfrom($accepted, 2, STREAM_PEEK), fgets($accepted), stream_socket_get_name($server, false) === $path);
stream_set_timeout($accepted, 0, 1000);
var_dump(fgets($accepted), stream_get_meta_data($accepted)['timed_out']);
stream_socket_shutdown($client, STREAM_SHUT_WR);
var_dump(fread($accepted, 1), feof($accepted));
unlink($path);
--EXPECT--
string(2) "pi"
string(5) "ping
"
bool(true)
bool(false)
bool(true)
string(0) ""
bool(true)
