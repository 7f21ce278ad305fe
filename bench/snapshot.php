<?php
// Writes a snapshot of ten million cells to the file that is named, and prints the time and the extra memory.

final class Row
{
    function __construct(public string $name, public array $tags) {}
}

function peakKilobytes(): int
{
    preg_match('/VmHWM:\s*(\d+)/', file_get_contents('/proc/self/status'), $match);
    return (int) $match[1];
}

ini_set('memory_limit', '-1');
$rows = [];
for ($i = 0; $i < 2_500_000; $i++) {
    $rows[] = new Row("row $i", ["tag $i", $i]);
}
[$before, $start] = [peakKilobytes(), hrtime(true)];
Hathi\snapshot($argv[1]);
printf("%.1f s, %.1f%% more than %d MB\n", (hrtime(true) - $start) / 1e9, 100 * (peakKilobytes() / $before - 1), $before >> 10);
