--TEST--
Splicing and slicing renumber integer keys only
--FILE--
<?php
$list = [1, 2, 3, 4];
echo json_encode([array_splice($list, 1, 2, ['a', 'b', 'c']), $list]), "\n";
$mixed = ['x' => 1, 5 => 2, 9 => 3, 'y' => 4];
echo json_encode([array_slice($mixed, 1, -1), array_slice($mixed, -3, 2, true), array_reverse($mixed)]), "\n";
echo array_unshift($mixed, 0), json_encode($mixed), array_shift($mixed), json_encode($mixed);
--EXPECT--
[[2,3],[1,"a","b","c",4]]
[[2,3],{"5":2,"9":3},{"y":4,"0":3,"1":2,"x":1}]
5{"0":0,"x":1,"1":2,"2":3,"y":4}0{"x":1,"0":2,"1":3,"y":4}
