--TEST--
Ciphers and signatures round-trip, and refuse what was tampered with
--FILE--
<?php
$key = str_repeat('k', 32);
echo $text = openssl_encrypt('secret', 'aes-256-gcm', $key, 0, '123456789012', $tag, 'aad'), ' ', bin2hex($tag), "\n";
var_dump(openssl_decrypt($text, 'aes-256-gcm', $key, 0, '123456789012', $tag, 'aad'));
var_dump(openssl_decrypt($text, 'aes-256-gcm', $key, 0, '123456789012', $tag, 'other'));
echo openssl_encrypt('secret', 'aes-128-cbc', $key, 0, '1234567890123456'), ' ', openssl_digest('a', 'sha1'), "\n";
foreach ([['private_key_bits' => 1024], ['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']] as $options) {
    openssl_pkey_export(openssl_pkey_new($options), $pem, 'phrase');
    $private = openssl_pkey_get_private($pem, 'phrase');
    $public = openssl_pkey_get_details($private)['key'];
    openssl_sign('data', $signature, $private, 'sha256');
    var_dump(openssl_verify('data', $signature, $public, 'sha256'), openssl_verify('date', $signature, $public, 'sha256'));
}
--EXPECT--
AYOmVVwa c0a73be1e96acc374685795bd5d8d7cd
string(6) "secret"
bool(false)
IeOA70l1NrFjNpg52fWWhQ== 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8
int(1)
int(0)
int(1)
int(0)
