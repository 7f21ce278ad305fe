<?php
// Faker: makes up names, addresses and sentences (callables, large lists).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Faker/autoload.php';

$size = (int) ($argv[1] ?? 15_000);

$faker = Faker\Factory::create();
$faker->seed(3);
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $checksum = crc32($checksum . $faker->name() . $faker->address() . $faker->sentence() . $faker->iban() . $faker->company());
}
echo $checksum, "\n";
