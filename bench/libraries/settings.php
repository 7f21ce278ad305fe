<?php
// Nette Schema: validates and completes settings, some of them wrong (small arrays, exceptions).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Nette/Schema/autoload.php';

use Nette\Schema\{Expect, Processor, ValidationException};

$size = (int) ($argv[1] ?? 60_000);

$schema = Expect::structure([
    'id' => Expect::int()->min(0),
    'name' => Expect::string()->required(),
    'tags' => Expect::listOf('string'),
    'axis' => Expect::structure(['name' => Expect::anyOf('x', 'y', null), 'scale' => Expect::float(1.5)]),
]);
$processor = new Processor();
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $given = ['id' => $n % 20 - 1, 'name' => "n$n", 'tags' => ['a', 'b', "t$n"], 'axis' => ['name' => 'y']];
    try {
        $checksum = crc32($checksum . json_encode($processor->process($schema, $given)));
    } catch (ValidationException $invalid) {
        $checksum = crc32($checksum . $invalid->getMessage());
    }
}
echo $checksum, "\n";
