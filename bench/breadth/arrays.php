<?php
// The array functions.

require __DIR__ . '/../cases.php';

time_cases(<<<'CASES'
count($ints)
in_array('absent', $words)
in_array-strict: in_array(-1, $ints, true)
array_search('absent', $map, true)
array_map(fn ($n) => $n + 1, $ints)
array_map-builtin: array_map('strtoupper', $map)
array_filter($ints, fn ($n) => $n & 1)
array_filter-plain: array_filter($words)
array_reduce($ints, fn ($sum, $n) => $sum + $n, 0)
array_walk: $r = $ints; array_walk($r, function (&$n) { $n++; });
array_any($ints, fn ($n) => $n < 0)
array_key_exists('key856', $map)
array_merge($ints, $words)
array_merge-maps: array_merge($map, ['a' => 1, 'key856' => 2])
array_replace_recursive($rows, $rows)
array_keys($map)
array_values($map)
array_flip($words)
array_reverse($words)
array_slice($words, 1, -1)
array_slice-map: array_slice($map, 1, -1)
array_splice: $r = $words; array_splice($r, 2, 1, ['a', 'b']);
array_push+array_pop: array_push($ints, 1); $r = array_pop($ints);
array_unshift+array_shift: array_unshift($ints, 1); $r = array_shift($ints);
array_unique($words)
array_diff($words, ['sit1', 'amet2'])
array_diff_key($map, ['key856' => 1])
array_intersect($words, $words)
array_intersect_key($map, $half)
array_column($rows, 'name', 'id')
array_combine($words, $ints)
array_fill(0, $count, 0)
array_fill_keys($words, true)
array_pad($ints, $count * 2, 0)
array_chunk($ints, 3)
array_count_values($words)
array_sum($ints)
array_is_list($ints)
array_key_first($map)
array_key_last($map)
range(1, $count)
max($ints)
min($int, 3)
end($words)
reset($words)
key($map)
current($map)
next: reset($ints); $r = next($ints);
compact: $a = $word; $b = $int; $r = compact('a', 'b');
sort: $r = $ints; sort($r);
sort-words: $r = $words; sort($r);
usort: $r = $ints; usort($r, fn ($a, $b) => $a <=> $b);
uasort: $r = $map; uasort($r, 'strcmp');
uksort: $r = $map; uksort($r, fn ($a, $b) => strcmp($a, $b));
asort: $r = $map; asort($r);
arsort: $r = $ints; arsort($r);
ksort: $r = $map; ksort($r);
krsort: $r = $ints; krsort($r);
~shuffle($ints)
CASES);
