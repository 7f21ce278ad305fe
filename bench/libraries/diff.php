<?php
// sebastian/diff: makes unified diffs between revisions of a file, and parses them back (nested loops, fixed arrays).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'SebastianBergmann/Diff/autoload.php';

use SebastianBergmann\Diff\{Differ, Parser};
use SebastianBergmann\Diff\Output\StrictUnifiedDiffOutputBuilder;

/** @return list<string> */
function revised(array $lines, int $revision): array
{
    for ($edit = 1; $edit <= 6; $edit++) {
        $at = ($revision * 37 + $edit * 101) % count($lines);
        array_splice($lines, $at, $edit % 3, array_fill(0, ($edit + 1) % 3, "    \$total += step($revision, $edit);\n"));
    }
    return $lines;
}

$size = (int) ($argv[1] ?? 2_500);

$differ = new Differ(new StrictUnifiedDiffOutputBuilder(['fromFile' => 'old.php', 'toFile' => 'new.php']));
$lines = array_map(fn(int $n): string => $n % 9 ? "    \$value$n = read($n);\n" : "}\n", range(1, 120));
$checksum = 0;
for ($revision = 0; $revision < $size; $revision++) {
    [$before, $lines] = [$lines, revised($lines, $revision)];
    $patch = $differ->diff(implode($before), implode($lines));
    $chunks = (new Parser())->parse($patch)[0]->getChunks();
    $checksum = crc32($checksum . $patch . count($chunks));
}
echo $checksum, "\n";
