--TEST--
Peers are verified by default, ALPN is agreed, and https:// reads a page
--FILE--
<?php
$pem = __DIR__ . '/localhost.pem';
$context = fn(array $ssl) => stream_context_create(['ssl' => $ssl]);
$server = stream_socket_server('tls://127.0.0.1:0', context: $context(['local_cert' => $pem, 'alpn_protocols' => 'h2']));
$address = stream_socket_get_name($server, false);
if (!$child = pcntl_fork()) {
    for ($i = 0; $i < 4; $i++) {
        if ($peer = @stream_socket_accept($server)) {
            while (trim((string) @fgets($peer)));
            @fwrite($peer, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n");
            fclose($peer);
        }
    }
    exit;
}
$trusting = ['cafile' => $pem, 'peer_name' => 'localhost'];
var_dump(@stream_socket_client("tls://$address"));
var_dump(@stream_socket_client("tls://$address", context: $context(['peer_name' => 'other'] + $trusting)));
$client = stream_socket_client("tcp://$address", context: $context(['alpn_protocols' => 'x,h2'] + $trusting));
stream_set_blocking($client, false);
while (stream_socket_enable_crypto($client, true, STREAM_CRYPTO_METHOD_TLS_CLIENT) === 0) usleep(1000);
var_dump(stream_get_meta_data($client)['crypto']['alpn_protocol']);
fclose($client);
var_dump(file_get_contents("https://$address/", context: $context($trusting)), openssl_x509_parse("file://$pem")['subject']);
pcntl_waitpid($child, $status);
--EXPECT--
bool(false)
bool(false)
string(2) "h2"
string(2) "hi"
array(1) {
  ["CN"]=>
  string(9) "localhost"
}
