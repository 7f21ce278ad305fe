--TEST--
Certificates are checked, and HTTP/2 is agreed and multiplexed
--FILE--
<?php
$pem = __DIR__ . '/../openssl/localhost.pem';
function frame(int $type, int $flags, int $stream, string $payload = ''): string
{
    return pack('NCN', strlen($payload) << 8 | $type, $flags, $stream) . $payload;
}
/** Answers each request with its stream's number and the length of its body. */
function speakHttp2($peer): void
{
    [$data, $headers, $settings, $windowUpdate, $lengths] = [0, 1, 4, 8, []];
    stream_get_contents($peer, 24);
    @fwrite($peer, frame($settings, 0, 0));
    while (strlen($head = @stream_get_contents($peer, 9)) === 9) {
        ['word' => $word, 'flags' => $flags, 'stream' => $stream] = unpack('Nword/Cflags/Nstream', $head);
        [$length, $type] = [$word >> 8, $word & 255];
        $length && stream_get_contents($peer, $length);
        if ($type === $settings && !$flags) @fwrite($peer, frame($settings, 1, 0));
        if ($type === $data && $length) {
            $lengths[$stream] = ($lengths[$stream] ?? 0) + $length;
            @fwrite($peer, frame($windowUpdate, 0, 0, pack('N', $length)) . frame($windowUpdate, 0, $stream, pack('N', $length)));
        }
        if ($type <= $headers && $flags & 1) {
            @fwrite($peer, frame($headers, 4, $stream, "\x88") . frame($data, 1, $stream, "stream $stream got " . ($lengths[$stream] ?? 0)));
        }
    }
}
$context = stream_context_create(['ssl' => ['local_cert' => $pem, 'alpn_protocols' => 'h2,http/1.1']]);
$server = stream_socket_server('tls://127.0.0.1:0', context: $context);
$port = explode(':', stream_socket_get_name($server, false))[1];
if (!$child = pcntl_fork()) {
    for (pcntl_alarm(60); true; $peer = null) {
        if (!$peer = @stream_socket_accept($server)) continue;
        if (stream_get_meta_data($peer)['crypto']['alpn_protocol'] === 'h2') {
            speakHttp2($peer);
        } else {
            while (trim((string) @fgets($peer)));
            @fwrite($peer, "HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nold");
        }
    }
}
$request = function (array $options, string $host = 'localhost') use ($port) {
    $handle = curl_init("https://$host:$port/");
    curl_setopt_array($handle, $options + [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '', CURLOPT_RESOLVE => ["localhost:$port:127.0.0.1"]]);
    return $handle;
};
$show = fn ($handle) => print(json_encode([curl_exec($handle), curl_errno($handle), curl_getinfo($handle, CURLINFO_HTTP_VERSION)]) . "\n");
$trusting = [CURLOPT_CAINFO => $pem];
$show($request([]));
$show($request($trusting, '127.0.0.1'));
$show($request([CURLOPT_SSL_VERIFYPEER => false, CURLOPT_SSL_VERIFYHOST => 0], '127.0.0.1'));
$show($request($trusting + [CURLOPT_HTTP_VERSION => CURL_HTTP_VERSION_1_1]));
$show($request($trusting + [CURLOPT_POSTFIELDS => str_repeat('x', 200000)]));
$show($request($trusting + [CURLOPT_PINNEDPUBLICKEY => 'sha256//' . base64_encode(str_repeat('0', 32))]));
$multi = curl_multi_init();
$handles = array_map(fn () => $request($trusting + [CURLOPT_PIPEWAIT => true]), range(1, 3));
array_map(fn ($handle) => curl_multi_add_handle($multi, $handle), $handles);
while (curl_multi_exec($multi, $running) === CURLM_OK && $running) curl_multi_select($multi);
$bodies = array_map(curl_multi_getcontent(...), $handles);
sort($bodies);
echo implode(', ', $bodies), "\n";
posix_kill($child, SIGKILL);
--EXPECT--
[false,60,0]
[false,60,0]
["stream 1 got 0",0,3]
["old",0,2]
["stream 1 got 200000",0,3]
[false,90,0]
stream 1 got 0, stream 3 got 0, stream 5 got 0
