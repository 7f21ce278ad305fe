<?php
// EmailValidator: checks addresses against the RFCs' grammar, and collects its warnings.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Egulias/EmailValidator/autoload.php';

use Egulias\EmailValidator\{EmailValidator, Validation\RFCValidation};

$size = (int) ($argv[1] ?? 8000);

$validator = new EmailValidator();
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    foreach (["first.last+tag$n@mail.example.com", "\"Desk $n\"@example.org", "ops(night $n)@[10.0.0.1]", "two..dots$n@example.net"] as $address) {
        $isValid = $validator->isValid($address, new RFCValidation());
        $checksum = crc32($checksum . $isValid . $validator->getError()?->description() . implode(',', array_keys($validator->getWarnings())));
    }
}
echo $checksum, "\n";
