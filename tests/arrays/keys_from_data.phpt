--TEST--
Keys made of values are normalised, may repeat, and outgrow the first table
--FILE--
<?php
$one = 1;
$values = ['1', 1, '01', -5, &$one, 'a', 'a'];
$flipped = array_flip($values);
$flipped[] = 'next';
echo json_encode([$flipped, array_count_values($values), array_unique([...$values, 1.0, true]), array_fill_keys([1.5, null, '7'], 0)]), "\n";
echo json_encode([array_combine(['ab', 'cd', 'ab'], [1, 2, 3]), array_combine([0, '1'], ['a', 'b']), array_diff([1, '2', 3.0, '04'], range(2, 9))]), "\n";
$counts = array_count_values(array_map(fn ($n) => 'k' . $n % 700, range(1, 3000)));
echo count($counts), ' ', $counts['k1'], ' ', $counts['k699'], "\n";
var_dump(array_search(2, [1, '2', 2]), array_search(2, [1, '2', 2], true), array_search('b', ['a', true, 'b']), in_array('1e1', ['10']));
--EXPECT--
[{"1":4,"01":2,"-5":3,"a":6,"2":"next"},{"1":3,"01":1,"-5":1,"a":2},{"0":"1","2":"01","3":-5,"5":"a"},{"1.5":0,"":0,"7":0}]
[{"ab":3,"cd":2},["a","b"],{"0":1,"3":"04"}]
700 5 4
int(1)
int(2)
int(1)
bool(true)
