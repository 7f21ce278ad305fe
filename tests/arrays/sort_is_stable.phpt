--TEST--
Sorting keeps equal elements in order, in both directions
--FILE--
<?php
$scores = ['d' => 2, 'a' => 1, 'c' => 2, 'b' => 1];
foreach (['asort', 'arsort', 'ksort'] as $sort) { $copy = $scores; $sort($copy); echo json_encode($copy), "\n"; }
$words = ['pear', 'fig', 'plum', 'kiwi', 'yam'];
usort($words, fn($a, $b) => strlen($a) <=> strlen($b));
echo implode(' ', $words), "\n";
--EXPECT--
{"a":1,"b":1,"d":2,"c":2}
{"d":2,"c":2,"a":1,"b":1}
{"a":1,"b":1,"c":2,"d":2}
fig yam pear plum kiwi
