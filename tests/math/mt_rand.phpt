--TEST--
A seed gives PHP's sequence
--FILE--
<?php
mt_srand(42);
echo json_encode([mt_rand(), mt_rand(1, 100), mt_rand(0, PHP_INT_MAX), mt_rand(-5, 2), rand(), rand(1, 10), rand(10, 1), str_shuffle('abcdef')]), "\n";
var_dump(random_int(3, 3), strlen(random_bytes(5)));
--EXPECT--
[804318771,68,3383774586484163420,-3,1674373667,1,5,"fabcde"]
int(3)
int(5)
