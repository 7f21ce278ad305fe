--TEST--
Writes that have become fast still copy shared arrays and strings
--FILE--
<?php
for ($round = 0; $round < 3; $round++) {
    $a = [[1], 'k' => ['x' => 1]];
    $copy = $a;
    $a[0][0] += 1;
    $a['k']['x']++;
    $a[] = $a;
    $a[0][] = $a[0];
    $s = str_repeat('ab', 2);
    $t = $s;
    $s .= $s;
    echo json_encode([$a, $copy, $s, $t]), "\n";
}
--EXPECT--
[{"0":[2,[2]],"k":{"x":2},"1":{"0":[2],"k":{"x":2}}},{"0":[1],"k":{"x":1}},"abababab","abab"]
[{"0":[2,[2]],"k":{"x":2},"1":{"0":[2],"k":{"x":2}}},{"0":[1],"k":{"x":1}},"abababab","abab"]
[{"0":[2,[2]],"k":{"x":2},"1":{"0":[2],"k":{"x":2}}},{"0":[1],"k":{"x":1}},"abababab","abab"]
