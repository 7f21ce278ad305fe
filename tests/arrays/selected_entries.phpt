--TEST--
A filter that keeps everything still resets the pointer and the next key
--FILE--
<?php
$sparse = [5 => 'a', 9 => 'b'];
unset($sparse[9]);
$kept = array_filter($sparse);
$kept[] = 'c';
$moved = ['x' => 1, 'y' => 2];
next($moved);
echo json_encode([$kept, key(array_filter($moved)), key(array_unique($moved))]), "\n";
$gaps = array_flip(range('a', 'z'));
unset($gaps['a'], $gaps['m']);
echo json_encode([array_slice($gaps, 10, 2), array_slice(array_reverse($gaps), 12, 2), array_keys($gaps)[11], array_values($gaps)[11]]), "\n";
krsort($gaps);
echo implode(array_keys($gaps)), "\n";
--EXPECT--
[{"5":"a","6":"c"},"x","x"]
[{"l":11,"n":13},{"n":13,"l":11},"n",13]
zyxwvutsrqponlkjihgfedcb
