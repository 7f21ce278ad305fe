<?php
// BaconQrCode: encodes QR codes (SplFixedArray, bit arithmetic).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Bacon/BaconQrCode/autoload.php';

use BaconQrCode\{Common\ErrorCorrectionLevel, Encoder\Encoder};

$size = (int) ($argv[1] ?? 80);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $code = Encoder::encode(str_repeat("https://example.com/$n ", 6), ErrorCorrectionLevel::M(), 'UTF-8');
    $checksum = crc32($checksum . $code->getMatrix());
}
echo $checksum, "\n";
