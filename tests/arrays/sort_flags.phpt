--TEST--
The sort flags choose how values compare
--FILE--
<?php
foreach ([SORT_REGULAR, SORT_NUMERIC, SORT_STRING, SORT_NATURAL | SORT_FLAG_CASE] as $flags) {
    $names = ['10', '9', 'b10', 'B9', '1e1'];
    sort($names, $flags);
    echo implode(' ', $names), "\n";
}
[$ages, $people] = [[30, 20, 30], ['x', 'y', 'z']];
array_multisort($ages, $people, SORT_DESC);
echo json_encode([$ages, $people]);
--EXPECT--
9 10 1e1 B9 b10
b10 B9 9 10 1e1
10 1e1 9 B9 b10
1e1 9 10 B9 b10
[[20,30,30],["y","z","x"]]
