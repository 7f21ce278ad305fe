--TEST--
Booleans, null and numeric strings are numbers and keys, and integers are strings, where PHP converts them
--FILE--
<?php
function mix($a, $b): string { $sum = 1; $sum += $b; return implode(',', [$a + $b, $a * $b, $b - $a, $sum]); }
function bits($a, $b): string { return json_encode([$a | $b, $a ^ $b]); }
function width(string $text): int { return strlen($text); }
function long(string $text, string|float $other): string { try { return gettype($text) . $text . gettype($other); } finally {} }
function keyed(array $list, $key) { $list[$key] ??= 'added'; return $list[$key] . count([$key => 1, 1 => 2]); }
$sum = 0;
$phases = [[1, true], [null, false], ['12', 3], ['1.5', true], [PHP_INT_MAX, true], [' 7', '8 ']];
for ($i = 0; $i < 900; $i++) {
    [$a, $b] = $phases[intdiv($i, 150)];
    $number = $i % 3 ? $i : "n$i";
    $sum = crc32($sum . mix($a, $b) . bits($i < 600 ? $i > 7 : '12', $i < 750 ? $i : '3') . width($number) . long($number, $i) . str_pad($number, 5) . keyed(['zero'], $i % 3 ? $i % 2 == 0 : 0));
}
echo $sum, "\n";
try { mix([], true); } catch (TypeError $e) { echo $e->getMessage(), "\n"; }
try { width([]); } catch (TypeError $e) { echo get_class($e), "\n"; }
--EXPECT--
3667208880
Unsupported operand types: array + bool
TypeError
