--TEST--
The elements of an SplFixedArray are read and written as through its methods
--FILE--
<?php
final class Noisy { public function __construct(public int $id) {} public function __destruct() { $GLOBALS['log'] = crc32($GLOBALS['log'] . $this->id); } }
class Doubling extends SplFixedArray { public function offsetGet($index): mixed { return 2 * parent::offsetGet($index); } }
class Named extends SplFixedArray { public string $name = 'named'; }
function get($array, $index) { return $array[$index]; }
function put($array, $index, $value): void { $array[$index] = $value; }
function cell($grid, int $y, int $x): string { $grid[$y][$x] += $x; $grid[$y][0] .= 'x'; return $grid[$y][$x] . isset($grid[$y][$x + 2]) . ($grid[$y + 1][$x] ?? '-'); }
$log = 0;
set_error_handler(function (int $level, string $message): bool { $GLOBALS['log'] = crc32($GLOBALS['log'] . $message); return true; });
$grid = SplFixedArray::fromArray([new SplFixedArray(4), SplFixedArray::fromArray(['', 1, 2, 3])]);
$list = new SplFixedArray(5);
for ($i = 0; $i < 400; $i++) {
    [$before, $copy] = [$list->toArray(), clone $list];
    put($list, $i % 4, $i);
    put($list, 4, new Noisy($i));
    $log = crc32($log . cell($grid, $i & 1, 1 + $i % 3) . get($list, $i % 4) . $before[$i % 4] . $copy[$i % 4]);
    if ($i % 100 == 99) $list->setSize($list->getSize() + 1);
}
foreach ([-1, 9, '1', 1.0, 'x'] as $index) {
    try { put($list, $index, 'odd'); echo get($list, $index), "\n"; } catch (Throwable $e) { echo $e->getMessage(), "\n"; }
}
foreach ([new Doubling(1), new Named(1)] as $other) {
    for ($i = 0; $i < 200; $i++) { put($other, 0, $i); $log = crc32($log . get($other, 0)); }
}
$list->setSize(2);
echo $log, json_encode($list), "\n";
--EXPECT--
Index invalid or out of range
Index invalid or out of range
odd
odd
Cannot access offset of type string on SplFixedArray
1920214805[396,"odd"]
