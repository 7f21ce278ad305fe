--TEST--
Differences and intersections compare keys, values or both
--FILE--
<?php
$left = ['a' => 1, 'b' => 2, 'C' => 3, 7 => '2'];
$right = ['a' => '1', 'c' => 3, 8 => 2];
foreach (['array_diff', 'array_diff_key', 'array_diff_assoc', 'array_intersect', 'array_intersect_assoc'] as $function) {
    echo json_encode($function($left, $right)), "\n";
}
echo json_encode(array_intersect_uassoc($left, $right, 'strcasecmp')), "\n";
echo json_encode(array_udiff(range(1, 25), range(40, 3), fn($a, $b) => $a <=> $b)), json_encode(array_unique($left));
--EXPECT--
[]
{"b":2,"C":3,"7":"2"}
{"b":2,"C":3,"7":"2"}
{"a":1,"b":2,"C":3,"7":"2"}
{"a":1}
{"a":1,"C":3}
[1,2]{"a":1,"b":2,"C":3}
