--TEST--
Groups, names, offsets and orders
--FILE--
<?php
preg_match('/(?<year>\d{4})(-)?(x)?(\d\d)(y)?/', 'in 202401', $m);
echo json_encode($m), "\n";
preg_match('/(a)(b)?/', 'xa', $m, PREG_OFFSET_CAPTURE | PREG_UNMATCHED_AS_NULL);
echo json_encode($m), "\n";
echo preg_match_all('/(a)(b)?/', 'ab a', $m), json_encode($m), "\n";
echo preg_match_all('/\b(*MARK:m)/u', 'é b', $m, PREG_SET_ORDER), json_encode($m), "\n";
echo json_encode(preg_grep('/^\d/', ['a', '1', 2], PREG_GREP_INVERT)), "\n";
--EXPECT--
{"0":"202401","year":"2024","1":"2024","2":"","3":"","4":"01"}
[["a",1],["a",1],[null,-1]]
2[["ab","a"],["a","a"],["b",""]]
4[{"0":"","MARK":"m"},{"0":"","MARK":"m"},{"0":"","MARK":"m"},{"0":"","MARK":"m"}]
["a"]
