--TEST--
Passwords verify against bcrypt hashes
--FILE--
<?php
$hash = password_hash('secret', PASSWORD_DEFAULT, ['cost' => 4]);
echo json_encode([password_verify('secret', $hash), password_verify('other', $hash), password_needs_rehash($hash, null), password_get_info($hash)]), "\n";
echo crypt('secret', '$1$saltsalt'), ' ', crypt('secret', '*0'), "\n";
--EXPECT--
[true,false,true,{"algo":"2y","algoName":"bcrypt","options":{"cost":4}}]
$1$saltsalt$9xy1btjgzLYfb7hivXtC// *1
