--TEST--
Replacing with lists, pairs and tables
--FILE--
<?php
echo str_replace(['a', 'b'], ['b', 'c'], 'aabb', $count), " $count\n";
echo json_encode(str_ireplace('L', '1', ['x' => 'Hello', 'y' => 12])), "\n";
echo strtr('hi all, I said hello', ['hi' => 'hello', 'hello' => 'hi', 'h' => '-']), ' ', strtr('abc', 'abz', 'xy'), "\n";
echo strtr('k1 k17 k170', array_combine(array_map(fn($n) => "k$n", range(1, 30)), range(101, 130))), "\n";
--EXPECT--
cccc 6
{"x":"He11o","y":"12"}
hello all, I said hi xyc
101 117 1170
