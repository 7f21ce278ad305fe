--TEST--
A second search for a key sees what has changed since the first
--FILE--
<?php
function count_word(array &$counts, string $word): array {
    $before = $counts;
    $counts[$word] = ($counts[$word] ?? 0) + 1;
    return $before;
}
function changed(array $a, array $b, $k, int $how) {
    $found = isset($a[$k]);
    if ($how == 0) $a[$k] = 'new';
    if ($how == 1) unset($a[$k]);
    if ($how == 2) $k .= 'x';
    if ($how == 3) $a = $b;
    if ($how == 4) for ($i = 0; $i < 40; $i++) $a["more$i"] = $i;
    return $found . ($a[$k] ?? '-') . ($b[$k] ?? '-');
}
function shared(array $a, string $k): string {
    $a[$k . 'own'] = 1;
    $seen = $a[$k] ?? 0;
    $copy = $a;
    $a[$k] = $seen . '+';
    $nested = ['x' => $a, 'y' => $a];
    $nested['x'][$k] = ($nested['y'][$k] ?? 0) . 5;
    return json_encode([$copy, $nested]);
}
$counts = [];
$sum = 0;
$linked = 7;
for ($i = 0; $i < 400; $i++) {
    $key = 'k' . $i % 7;
    $a = ['k1' => 1, 'k' . $i % 3 => 2, 'k2x' => 3, 5 => 4];
    if ($i > 300) $a['k4'] = &$linked;
    $sum = crc32($sum . json_encode(count_word($counts, $i % 5 ? $key : (string) ($i % 3))) . changed($a, ['k1' => 'b', 9 => 9], $key, $i % 6) . shared($a, $key));
}
echo "$sum $linked ", json_encode($counts), "\n";
--EXPECT--
1716271955 new+5 {"0":27,"k1":46,"k2":46,"k3":45,"k4":46,"2":27,"k6":46,"k0":46,"1":26,"k5":45}
