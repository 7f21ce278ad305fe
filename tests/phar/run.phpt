--TEST--
An archive that PHP built can be run and read
--FILE--
<?php
$file = tempnam(sys_get_temp_dir(), 'hathi');
mkdir("$file.d");
file_put_contents($archive = "$file.d/t.phar", base64_decode('
PD9waHAgUGhhcjo6bWFwUGhhcigpOyBQaGFyOjppbnRlcmNlcHRGaWxlRnVuY3MoKTsgcmVxdWlyZSAicGhhcjovL3QucGhhci9pbmRleC5waH
AiOyBfX0hBTFRfQ09NUElMRVIoKTsgPz4NCpgAAAADAAAAEQAAAAEABgAAAHQucGhhchIAAABhOjE6e3M6MToidiI7aToxO30JAAAAaW5kZXgu
cGhwHAEAADeZOGu1AAAA5BpoCaQRAAAAAAAACQAAAGxpYi9hLnBocBEAAAA3mThrEwAAALfSaQCkEQAAAAAAAAgAAABkYXRhLnR4dAQAAAA3mT
hrBgAAAGPz862kEQAAAAAAAFWPzQrCMBCEX2UJHhrQ9K6iFxG8Sb0KYRu3baBuNE39e3pjW8WeBmaG3W+W60t1AU/X1nrSjg2B1ptdprUSaW3z
VKlOUMWeWIyb4j8hUznIsSHGMyX7Cv187ltmy2Ui5RQEiCkUtiZdUtDGcSAOTSJOGFCFRxCfzpHjpcJ5QlNBwnSHjEzrG3ujXSCPwfmvjtNNhD
LRff7iYYaUgA1MCtkDTorZKv7fRo6O8ws2+Af76r0PyBuzsS/IKFBITc7IV1BKjMlTsgYAS0ksSQQAPFBHQ1ov7qx16mHi3818+lDOvQax0/7a
P+xvQtv4+CkDAAAAR0JNQg=='));
require $archive;
$phar = new Phar($archive);
echo json_encode([count($phar), $phar->getMetadata(), $phar->getSignature()['hash_type'], scandir("phar://$archive/lib")]), "\n";
unlink($archive);
rmdir("$file.d");
unlink($file);
--EXPECT--
a
t.phar data
data.txt 4
index.php 284
a.php 17
[3,{"v":1},"SHA-256",["a.php"]]
