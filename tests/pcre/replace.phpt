--TEST--
Templates, callbacks and splitting
--FILE--
<?php
echo preg_replace('/(\w+) (\w+)/', '${2}1 \1 $3\\\\ \$1', 'a b'), ' ', preg_replace('/x*/', '-', 'axb', -1, $count), " $count\n";
echo preg_replace_callback('/\d/', fn($m) => preg_replace('/\d/', '<$0>', $m[0]), 'a1b2c3', 2), "\n";
echo json_encode(preg_filter(['/a/', '/b/'], ['b'], ['a', 'c'])), preg_quote('a.b#/', '/'), "\n";
echo json_encode([preg_split('//', 'ab'), preg_split('//', ''), preg_split('/\d*/', 'ab2c'), preg_split('/(,) */', 'a, b,,c', 3, PREG_SPLIT_DELIM_CAPTURE | PREG_SPLIT_NO_EMPTY)]), "\n";
--EXPECT--
b1 a \ $1 -a--b- 4
a<1>b<2>c3
[""]a\.b\#\/
[["","a","b",""],["",""],["","a","b","","c",""],["a",",","b",",",",c"]]
