--TEST--
A worker that dies or forks is replaced, several run at once, and a body is asked for
--FILE--
<?php
require __DIR__ . '/site.inc';
putenv('PHP_CLI_SERVER_WORKERS=2');
$site = new Site([
    'index.php' => 'echo "alive", file_get_contents("php://input");',
    'die.php' => 'posix_kill(getmypid(), 9);',
    'fork.php' => 'if ($child = pcntl_fork()) { pcntl_waitpid($child, $status); echo "forked"; } else { posix_kill(getmypid(), 9); }',
    'wait.php' => 'while (!is_file("go")) usleep(1000); echo "waited";',
    'go.php' => 'touch("go"); echo "released";',
]);
$site->show('die.php', 'die.php', 'die.php', '', 'fork.php', '');
$waiting = $site->send('wait.php');
$site->show('go.php');
echo $waiting(), "\n";
$socket = stream_socket_client("tcp://$site->address");
fwrite($socket, "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 5\r\n\r\n");
echo stream_get_line($socket, 100, "\r\n\r\n"), "\n";
fwrite($socket, ' body');
echo substr(stream_get_contents($socket), -10), "\n";
foreach (['Transfer-Encoding: gzip', "Transfer-Encoding: chunked\r\nContent-Length: 1", "Transfer-Encoding: chunked\r\n\r\nzz"] as $header) {
    fwrite($socket = stream_socket_client("tcp://$site->address"), "POST / HTTP/1.1\r\n$header\r\n\r\n");
    echo substr(fgets($socket), 9, 3), "\n";
}
--EXPECT--
nothing
nothing
nothing
alive
forked
alive
released
waited
HTTP/1.1 100 Continue
alive body
501
400
400
