--TEST--
The sort flags choose how values compare
--FILE--
<?php
foreach ([SORT_REGULAR, SORT_NUMERIC, SORT_STRING, SORT_NATURAL | SORT_FLAG_CASE] as $flags) {
    $names = ['10', '9', '2b', '2A', '1e1'];
    sort($names, $flags);
    echo implode(' ', $names), "\n";
}
[$ages, $people] = [[30, 20, 30], ['x', 'y', 'z']];
array_multisort($ages, $people, SORT_DESC);
echo json_encode([$ages, $people]);
--EXPECT--
2b 9 10 1e1 2A
2b 2A 9 10 1e1
10 1e1 2A 2b 9
1e1 2A 2b 9 10
[[20,30,30],["y","z","x"]]
