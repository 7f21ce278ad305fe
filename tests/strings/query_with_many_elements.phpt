--TEST--
Appending to one variable of a query keeps the order of the variables
--FILE--
<?php
parse_str('a[]=1&b=2&a[]=3&b[x]=4&a[k][]=5', $parsed);
echo json_encode($parsed), ' ', http_build_query($parsed), "\n";
--EXPECT--
{"a":{"0":"1","1":"3","k":["5"]},"b":{"x":"4"}} a%5B0%5D=1&a%5B1%5D=3&a%5Bk%5D%5B0%5D=5&b%5Bx%5D=4
