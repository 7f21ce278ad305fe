<?php
// Carbon: moves dates about, compares and formats them (magic properties, calls into DateTime).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Carbon/autoload.php';

use Carbon\CarbonImmutable;

$size = (int) ($argv[1] ?? 12_000);

$start = CarbonImmutable::parse('2020-01-01 10:00', 'UTC');
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $day = $start->addDays($n % 700)->addMonths($n % 5)->startOfWeek();
    $facts = [$day->toIso8601String(), $day->diffInDays($start), $day->isWeekend(), $day->year, $day->dayOfYear];
    $checksum = crc32($checksum . implode(' ', $facts) . $day->endOfMonth()->format('c'));
}
echo $checksum, "\n";
