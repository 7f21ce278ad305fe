--TEST--
Searching counts offsets from either end
--FILE--
<?php
echo json_encode([strpos('abcabc', 'c', -2), strrpos('abcabc', 'bc', -3), stripos('aBc', 'bC'), strripos('aBcb', 'B'), strpos('a', '')]), "\n";
echo json_encode([strstr('a@b', '@', true), stristr('aXb', 'x'), strrchr('a/b/c', '/'), strpbrk('test', 'se'), substr_count('aaaa', 'aa', 1)]), "\n";
echo json_encode([strspn('42 is', '1234'), strcspn('abcd', 'cd', -3, 1), strpos(str_repeat('ab', 200) . 'abc', 'abc')]), "\n";
try { strpos('a', 'a', 2); } catch (ValueError $e) { echo $e->getMessage(), "\n"; }
--EXPECT--
[5,1,1,3,0]
["a","Xb","\/c","est",1]
[2,1,400]
strpos(): Argument #3 ($offset) must be contained in argument #1 ($haystack)
