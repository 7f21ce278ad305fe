--TEST--
Digests, checksums and keys
--FILE--
<?php
foreach (['md5', 'sha256', 'sha3-256', 'adler32', 'crc32', 'crc32b', 'crc32c', 'fnv132', 'fnv1a64', 'joaat', 'xxh32', 'xxh128'] as $algorithm) {
    echo $algorithm, ' ', hash($algorithm, 'abc'), "\n";
}
$context = hash_init('sha1', HASH_HMAC, 'key');
hash_update($context, 'abc');
var_dump(hash_equals(hash_final(hash_copy($context)), hash_hmac('sha1', 'abc', 'key')));
echo hash_pbkdf2('sha1', 'password', 'salt', 2, 50), ' ', bin2hex(hash_hkdf('sha256', 'key', 40, 'info')), "\n";
--EXPECT--
md5 900150983cd24fb0d6963f7d28e17f72
sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
sha3-256 3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532
adler32 024d0127
crc32 73bb8c64
crc32b 352441c2
crc32c 364b3fb7
fnv132 439c2f4b
fnv1a64 e71fa2190541574b
joaat ed131f5b
xxh32 32d153ff
xxh128 06b05ab6733a618578af5f94892f3950
bool(true)
ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957cae9313626 c9bda7518296ef2446f7e425a4132cc4e1ab7f5446630d480e96cd86adffbd1c393d257c03b1298a
