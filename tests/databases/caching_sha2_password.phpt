--TEST--
MySQL's default authentication, by the cached hash and by the encrypted password
--FILE--
<?php
function send($peer, int $sequence, string $body): void
{
    fwrite($peer, pack('V', strlen($body) | $sequence << 24) . $body);
}
function receive($peer): string
{
    return stream_get_contents($peer, unpack('V', stream_get_contents($peer, 4))[1] & 0xffffff);
}
/** Logs one client in, as a server does that knows the password's hash, or else has to ask for the password. */
function greet($peer, string $password, bool $isCached): void
{
    $nonce = bin2hex(random_bytes(10));
    send($peer, 0, "\x0a8.4.0\0" . pack('Va8xvCvvCx10Z13Z*', 1, $nonce, 0xa20d, 45, 2, 0xf, 21, substr($nonce, 8), 'caching_sha2_password'));
    $scramble = substr(explode("\0", substr(receive($peer), 32), 2)[1], 1, 32);
    $sha256 = fn ($text) => hash('sha256', $text, true);
    send($peer, 2, $isCached ? "\1\3" : "\1\4");
    if ($isCached) {
        $isRight = ($scramble ^ $sha256($sha256($sha256($password)) . $nonce)) === $sha256($password);
    } else {
        $key = openssl_pkey_new(['private_key_bits' => 1024]);
        receive($peer) === "\2" && send($peer, 4, "\1" . openssl_pkey_get_details($key)['key']);
        openssl_private_decrypt(receive($peer), $masked, $key, OPENSSL_PKCS1_OAEP_PADDING);
        $isRight = ($masked ^ str_repeat($nonce, 9)) === "$password\0";
    }
    send($peer, $isCached ? 3 : 6, $isRight ? "\0\0\0\2\0\0\0" : "\xff\x15\x04#28000Access denied");
    stream_get_contents($peer);
}
$server = stream_socket_server('tcp://127.0.0.1:0');
$port = explode(':', stream_socket_get_name($server, false))[1];
$password = 'a password that is longer than the nonce';
if (!$child = pcntl_fork()) {
    foreach ([false, false, true, true] as $isCached) greet(stream_socket_accept($server), $password, $isCached);
    exit;
}
foreach ([$password, 'wrong', $password, 'wrong'] as $attempt) {
    try {
        echo new PDO("mysql:host=127.0.0.1;port=$port", 'user', $attempt)->getAttribute(PDO::ATTR_SERVER_VERSION), "\n";
    } catch (PDOException $error) {
        echo $error->getMessage(), "\n";
    }
}
pcntl_waitpid($child, $status);
--EXPECT--
8.4.0
SQLSTATE[HY000] [1045] Access denied
8.4.0
SQLSTATE[HY000] [1045] Access denied
