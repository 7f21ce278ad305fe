--TEST--
Arrays are identical by their keys, their order and their values, at any depth
--FILE--
<?php
function same($a, $b): int { return (int) ($a === $b); }
function nested(int $depth, $leaf): array { return [$depth ? nested($depth - 1, $leaf) : $leaf]; }
$one = 1;
$answers = [];
for ($i = 0; $i < 200; $i++) {
    $answers[implode([
        same([$i, "v$i"], [$i, "v$i"]), same([$i, 1], [$i, 1.0]), same(['a' => $i, 'b' => 1], ['a' => $i, 'b' => 1]),
        same(['a' => $i, 'b' => $i], ['b' => $i, 'a' => $i]), same([$i, $i], [1 => $i, 0 => $i]), same([$i, NAN], [$i, NAN]),
        same([$i, &$one], [$i, 1]), same(nested($i % 20, $i), nested($i % 20, $i)), same(nested($i % 20, 1), nested($i % 20, 2)),
    ])] = true;
}
echo implode(' ', array_keys($answers)), "\n";
--EXPECT--
101000110
