--TEST--
Peers are verified by default, ALPN is agreed, and https:// reads a page
--FILE--
<?php
// A self-signed certificate for localhost, and its key. They guard nothing.
file_put_contents($pem = tempnam(sys_get_temp_dir(), 'pem'), <<<PEM
-----BEGIN CERTIFICATE-----
MIIBljCCATugAwIBAgIUDy1it04hhK8XFUEgJGXc2GmZPvAwCgYIKoZIzj0EAwIw
FDESMBAGA1UEAwwJbG9jYWxob3N0MCAXDTI3MDEwMjA5Mzc1NFoYDzIxMjYxMjA5
MDkzNzU0WjAUMRIwEAYDVQQDDAlsb2NhbGhvc3QwWTATBgcqhkjOPQIBBggqhkjO
PQMBBwNCAAQW36k2S8IsmYyXv8y+RSMfLKtRgkay2em1BnBSKFS1GHCDQyGlY/j9
ZiOMZaoLne0kLhMNl6CMWK8Va5eIATx8o2kwZzAdBgNVHQ4EFgQUiDsGPvdCYIdN
0ryjpv56YqX779EwHwYDVR0jBBgwFoAUiDsGPvdCYIdN0ryjpv56YqX779EwDwYD
VR0TAQH/BAUwAwEB/zAUBgNVHREEDTALgglsb2NhbGhvc3QwCgYIKoZIzj0EAwID
SQAwRgIhALY+9kciSAnix+92XFD4dB5vFnxvQT84cI1h9AMmcT4QAiEAtI8THPgL
K/r6UZRby4IQ75BRuhgvgN8rJM18WNfJvgg=
-----END CERTIFICATE-----
-----BEGIN PRIVATE KEY-----
MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg/5hrPVR0OkMR0SFv
HFdpivySjXw+rScwKuBKXtdaxKihRANCAAQW36k2S8IsmYyXv8y+RSMfLKtRgkay
2em1BnBSKFS1GHCDQyGlY/j9ZiOMZaoLne0kLhMNl6CMWK8Va5eIATx8
-----END PRIVATE KEY-----
PEM);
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
unlink($pem);
--EXPECT--
bool(false)
bool(false)
string(2) "h2"
string(2) "hi"
array(1) {
  ["CN"]=>
  string(9) "localhost"
}
