<?php
// Laravel's collections: groups, sorts and sums a ledger into a report (closures, array built-ins, lazy pipelines).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Illuminate/Collections/autoload.php';

use Illuminate\Support\{Collection, LazyCollection};

function entry(int $id): array
{
    return [
        'id' => $id,
        'account' => ['region' => 'region' . $id * 7 % 9, 'number' => $id * 31 % 53],
        'cents' => $id * 7_919 % 20_011 - 3_000,
        'tags' => array_slice(['rent', 'food', 'fuel', 'tax', 'pay'], $id % 5, 2),
    ];
}

function summary(Collection $entries): array
{
    [$credits, $debits] = $entries->partition(fn(array $entry): bool => $entry['cents'] > 0);
    return [
        'credit' => $credits->sum('cents'),
        'debit' => $debits->sum('cents'),
        'median' => $entries->median('cents'),
        'largest' => $entries->sortByDesc('cents')->take(3)->pluck('id')->all(),
        'accounts' => $entries->unique('account.number')->count(),
        'tags' => $entries->flatMap(fn(array $entry): array => $entry['tags'])->countBy()->sortKeys()->all(),
    ];
}

$size = (int) ($argv[1] ?? 700);

$checksum = 0;
for ($month = 0; $month < $size; $month++) {
    $report = LazyCollection::range(500 * $month, 500 * $month + 499)
        ->map(entry(...))
        ->where('cents', '<', 16_000)
        ->collect()
        ->groupBy('account.region')
        ->map(summary(...));
    $checksum = crc32($checksum . $report->toJson());
}
echo $checksum, "\n";
