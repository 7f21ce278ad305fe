--TEST--
Compiled in_array on a constant array matches as PHP's rules say
--FILE--
<?php
const MANY = ['if', 'else', 'for', 'while', '', 'a long keyword of many bytes'];
function words($needle) { return in_array($needle, ['<', '(', 'ab']) . '|' . in_array($needle, MANY, true) . '|' . in_array($needle, ['1', 'x']); }
function numbers($needle) { return in_array($needle, [1, -2]) . '|' . in_array($needle, [0, 1, 2, 3, 4], true) . '|' . in_array($needle, [9, 7, 5, 3, 1]); }
function each_of($test, $needles) { echo implode(' ', array_map($test, $needles)), "\n"; }
for ($i = 0; $i < 200; $i++) { words("w$i"); numbers($i); }
each_of('words', ['<', strtolower('AB'), 'abc', '', strtolower('WHILE'), '1', '1.0', MANY[5]]);
each_of('numbers', [1, -2, 0, 4, 5, 6]);
each_of('words', [true, null, 1, 0]);
each_of('numbers', ['1', 1.0, true, null]);
--EXPECT--
1|| 1|| || |1| |1| ||1 ||1 |1|
1|1|1 1|| |1| |1| ||1 ||
1||1 || ||1 ||
1||1 1||1 1||1 ||
