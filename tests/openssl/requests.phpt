--TEST--
An authority signs a request, and the result is bundled and used to seal
--FILE--
<?php
file_put_contents($config = tempnam(sys_get_temp_dir(), 'cnf'), "[req]\ndistinguished_name = dn\ndefault_bits = 1024\n[dn]
[site]\nsubjectAltName = DNS:localhost\n[authority]\nbasicConstraints = CA:true");
$options = ['config' => $config, 'private_key_bits' => 1024];
$authorityKey = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
$authority = openssl_csr_sign(openssl_csr_new(['CN' => 'Authority'], $authorityKey, $options), null, $authorityKey, 2, $options + ['x509_extensions' => 'authority']);
$request = openssl_csr_new(['commonName' => 'größe', 'OU' => ['a', 'b'], 'odd' => 1], $key, $options + ['req_extensions' => 'site']);
openssl_csr_export($request, $pem, false);
echo json_encode([str_contains($pem, 'DNS:localhost'), openssl_csr_get_subject($pem, false), openssl_pkey_get_details(openssl_csr_get_public_key($pem))['bits']]), "\n";
$certificate = openssl_csr_sign($pem, $authority, $authorityKey, 30, $options + ['x509_extensions' => 'site', 'digest_alg' => 'sha384'], 0, 'BEEF');
$facts = openssl_x509_parse($certificate);
echo json_encode([$facts['issuer'], $facts['serialNumber'], $facts['signatureTypeSN'], $facts['validTo_time_t'] - $facts['validFrom_time_t'] >> 4,
    $facts['extensions']['subjectAltName'], openssl_x509_verify($certificate, $authority)]), "\n";
var_dump(openssl_csr_sign($pem, $authority, $key, 1), openssl_csr_sign('nonsense', null, $key, 1));
echo openssl_x509_parse(openssl_csr_sign($pem, null, $key, 1))['extensions']['basicConstraints'], "\n";

openssl_pkcs12_export($certificate, $bundle, $key, 'secret', ['extracerts' => [$authority], 'friendly_name' => 'site']);
var_dump(openssl_pkcs12_read($bundle, $parts, 'wrong'), openssl_pkcs12_read($bundle, $parts, 'secret'), openssl_pkcs12_export($authority, $bundle, $key, ''));
echo implode(' ', array_keys($parts)), ' ', openssl_x509_parse($parts['extracerts'][0])['name'], "\n";
openssl_x509_export_to_file($certificate, $config);
var_dump(file_get_contents($config) === $parts['cert']);
var_dump(openssl_seal('message', $sealed, $keys, [$certificate], 'aes-128-cbc', $iv), openssl_open($sealed, $opened, $keys[0], $parts['pkey'], 'aes-128-cbc', $iv), $opened);
var_dump(openssl_open($sealed, $opened, $keys[0], $key, 'aes-128-cbc', 'short'), openssl_open($sealed, $opened, $keys[0], 'no key', 'aes-128-cbc', $iv));
unlink($config);
--EXPECTF--
Warning: openssl_csr_new(): dn: odd is not a recognized name in %s on line 7
[true,{"commonName":"gr\u00f6\u00dfe","organizationalUnitName":["a","b"]},1024]
[{"CN":"Authority"},"48879","ecdsa-with-SHA384",162000,"DNS:localhost",1]

Warning: openssl_csr_sign(): Private key does not correspond to signing cert in %s on line 14

Warning: openssl_csr_sign(): X.509 Certificate Signing Request cannot be retrieved in %s on line 14
bool(false)
bool(false)
CA:TRUE

Warning: openssl_pkcs12_export(): Private key does not correspond to cert in %s on line 18
bool(false)
bool(true)
bool(false)
cert pkey extracerts /CN=Authority
bool(true)
int(16)
bool(true)
string(7) "message"

Warning: openssl_open(): IV length is invalid in %s on line 23

Warning: openssl_open(): Unable to coerce parameter 4 into a private key in %s on line 23
bool(false)
bool(false)
