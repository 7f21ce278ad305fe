--TEST--
Files are stored, read, listed and removed on an FTP server
--FILE--
<?php
$listener = stream_socket_server('tcp://127.0.0.1:0');
$base = 'ftp://ann:secret@' . stream_socket_get_name($listener, false);
if (!$server = pcntl_fork()) {
    for ($files = []; $client = @stream_socket_accept($listener, 20);) {
        fwrite($client, "220-Hello\r\n220 Ready\r\n");
        while ($line = fgets($client)) {
            [$command, $path] = explode(' ', trim($line), 2) + [1 => ''];
            if (in_array($command, ['RETR', 'STOR', 'NLST'])) {
                $data = stream_socket_accept($passive);
                fwrite($client, "150 Starting\r\n");
                $command === 'STOR' ? $files[$path] = stream_get_contents($data) : fwrite($data, $files[$path] ?? implode("\r\n", array_keys($files)) . "\r\n");
                fclose($data);
            }
            @fwrite($client, match ($command) {
                'USER' => '331 Password',
                'PASS' => $path === 'secret' ? '230 In' : '530 Wrong',
                'EPSV' => '229 (|||' . explode(':', stream_socket_get_name($passive = stream_socket_server('tcp://127.0.0.1:0'), false))[1] . '|)',
                'SIZE' => isset($files[$path]) ? '213 ' . strlen($files[$path]) : '550 Missing',
                'MDTM' => '213 20240301120000',
                'CWD' => '550 No folder',
                default => '226 Done',
            } . "\r\n");
            if ($command === 'DELE') unset($files[$path]);
        }
    }
    exit;
}
var_dump(file_put_contents("$base/a.txt", 'text'), @file_put_contents("$base/a.txt", 'again'), file_get_contents("$base/a.txt"));
echo json_encode([filesize("$base/a.txt"), filemtime("$base/a.txt"), scandir("$base/"), unlink("$base/a.txt"), file_exists("$base/a.txt")]), "\n";
var_dump(@fopen("$base/a%0D%0ADELE%20b", 'w'), @fopen(str_replace('secret', 'guess', $base) . '/b', 'w'));
posix_kill($server, SIGKILL);
--EXPECT--
int(4)
bool(false)
string(4) "text"
[4,1709294400,["a.txt"],true,false]
bool(false)
bool(false)
