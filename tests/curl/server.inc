<?php
// An HTTP server on loopback, in a child process that ends with its parent.

function answer($client): void
{
    [$method, $path] = explode(' ', (string) fgets($client)) + ['', ''];
    for ($headers = []; trim($line = (string) fgets($client)) !== '';) {
        [$name, $value] = explode(':', $line, 2);
        $headers[strtolower($name)] = trim($value);
    }
    if (isset($headers['expect'])) fwrite($client, "HTTP/1.1 100 Continue\r\n\r\n");
    $body = stream_get_contents($client, (int) ($headers['content-length'] ?? 0));
    while (isset($headers['transfer-encoding']) && $length = hexdec(trim(fgets($client)))) $body .= substr(stream_get_contents($client, $length + 2), 0, -2);
    unset($headers['host'], $headers['expect'], $headers['accept'], $headers['content-length']);
    [$status, $extra, $text] = match ($path) {
        '/moved' => ['302 Found', "Location: /new\r\nSet-Cookie: seen=1\r\n", ''],
        '/missing' => ['404 Not Found', '', 'no'],
        '/zipped' => ['200 OK', "Content-Encoding: gzip\r\n", gzencode('unzipped')],
        default => ['200 OK', '', preg_replace('/-{20,}\w+/', 'BOUNDARY', strtr("$method $path " . json_encode($headers, JSON_UNESCAPED_SLASHES) . " $body", ["\r\n" => '|']))],
    };
    @fwrite($client, "HTTP/1.1 $status\r\n{$extra}Content-Type: text/plain\r\nContent-Length: " . strlen($text) . "\r\nConnection: close\r\n\r\n$text");
}

if (($argv[1] ?? '') === 'serve') {
    $server = stream_socket_server('tcp://127.0.0.1:0');
    echo stream_socket_get_name($server, false), "\n";
    while (($ready = [$server, STDIN]) && stream_select($ready, $none, $none, null) && !in_array(STDIN, $ready, true)) {
        answer(stream_socket_accept($server));
    }
    exit;
}

$child = proc_open([PHP_BINARY, '-n', __FILE__, 'serve'], [['pipe', 'r'], ['pipe', 'w']], $pipes);
$base = 'http://' . trim(fgets($pipes[1]));

function request(string $path, array $options = []): CurlHandle
{
    $handle = curl_init($GLOBALS['base'] . $path);
    curl_setopt_array($handle, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => ''] + $options);
    return $handle;
}
