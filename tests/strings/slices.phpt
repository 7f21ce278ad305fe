--TEST--
Slices, trimming, splitting and joining
--FILE--
<?php
echo json_encode([substr('abcdef', -3, -1), substr('abc', 5), substr_replace('Hello', 'J', 0, 1), substr_replace(['ab', 'cd'], ['X'], 1)]), "\n";
echo json_encode([trim("\0 a\n"), ltrim('abc123', 'a..c'), rtrim('1.500', '0'), explode(',', 'a,b,c', 2), explode(',', 'a,b,c', -1)]), "\n";
echo json_encode([implode(', ', [1, 2.5, true, null, 'x']), str_split('abcde', 2), chunk_split('abcd', 3, '-'), strtok('a b  c', ' '), strtok(' '), strtok(' '), strtok(' ')]), "\n";
echo json_encode(str_word_count("Hello fri3nd, you're ok-", 2)), "\n";
trim('a', 'z..a');
--EXPECTF--
["de","","Jello",["aX","c"]]
["a","123","1.5",["a","b,c"],["a","b"]]
["1, 2.5, 1, , x",["ab","cd","e"],"abc-d-","a","b","c",false]
{"0":"Hello","6":"fri","10":"nd","14":"you're","21":"ok"}

Warning: trim(): Invalid '..'-range, '..'-range needs to be incrementing in %s on line %d
