--TEST--
Each algorithm, at once and in pieces
--FILE--
<?php
$text = str_repeat('The quick brown fox. ', 20);
foreach (hash_algos() as $name) {
    $context = hash_init($name);
    foreach (str_split($text, 37) as $piece) hash_update($context, $piece);
    echo $name, ' ', substr(hash($name, $text), 0, 16), ' ', (int) (hash_final(clone $context) === hash($name, $text)), "\n";
}
$context = hash_init('sha256');
hash_update($context, 'abc');
echo hash_final(unserialize(serialize($context))), "\n";
--EXPECT--
md2 b33284d6d321f4c3 1
md4 31b1c2c822d8e32e 1
md5 a0142eafbe75c099 1
sha1 ca21b4ea5b8c7624 1
sha224 52ac589c8f3dead3 1
sha256 bcc68b797ed76a8f 1
sha384 d4dd9ae3004ab88a 1
sha512/224 97b14fd0dfb6b775 1
sha512/256 d4c1ae15d86b3bf8 1
sha512 febb760e3a95d928 1
sha3-224 06308506d3565724 1
sha3-256 b135aa64acc94d0c 1
sha3-384 9d97735504b54913 1
sha3-512 d86d42a253e1ad1e 1
ripemd128 94520ded79b963a4 1
ripemd160 6cb214fc298013bd 1
ripemd256 5cdb7dbe1c1b87e7 1
ripemd320 8970c5fa196374a9 1
whirlpool d7383d76b342a44e 1
tiger128,3 e02da771055a3b92 1
tiger160,3 e02da771055a3b92 1
tiger192,3 e02da771055a3b92 1
tiger128,4 643ee43015f9d631 1
tiger160,4 643ee43015f9d631 1
tiger192,4 643ee43015f9d631 1
snefru 581e7f28d2ee77fd 1
snefru256 581e7f28d2ee77fd 1
gost e2a4c379bce7e30d 1
gost-crypto 24741514a4ca7e60 1
adler32 95559395 1
crc32 2103ed3c 1
crc32b f1527b4f 1
crc32c 411eaaf9 1
fnv132 89d3bad9 1
fnv1a32 4d338871 1
fnv164 10b51384241b17f9 1
fnv1a64 d477f3637b707611 1
joaat 7667163e 1
murmur3a 6f23a8c2 1
murmur3c 17e7d28161363758 1
murmur3f 56a6204ad9af35e1 1
xxh32 2ba33d23 1
xxh64 09afd513f092fa83 1
xxh3 9c8b7568d25db5fc 1
xxh128 64b82303aff74c73 1
haval128,3 9625a6a7a99d9af2 1
haval160,3 93048232e3ea6b4b 1
haval192,3 e9e0471081fee0b6 1
haval224,3 e3eeae05f5493718 1
haval256,3 300e89fc8dbb28e3 1
haval128,4 e877fbfb4fac1927 1
haval160,4 c1bcf1aeeae5fa60 1
haval192,4 3bef826cbff82afc 1
haval224,4 7b7bc298905da233 1
haval256,4 fee15ff5837e9c40 1
haval128,5 3b7ba4022607d815 1
haval160,5 8b00c95678913c53 1
haval192,5 c7f2ee219a939579 1
haval224,5 085beb7ae4acba72 1
haval256,5 e3e14eea03868368 1
ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
