--TEST--
Compiled code reads a key from arrays of any shape
--FILE--
<?php
function read(array $row) { return ($row['id'] ?? '-') . (isset($row['name']) ? $row['name'] : ''); }
$rows = [['id' => 1], ['name' => 'a', 'id' => 2]];
for ($i = 0; $i < 300; $i++) read($rows[$i % 2]);
$shared = 7;
$shifted = [1, 2];
array_shift($shifted);
$map = ['name' => 'm', 'gone' => 0, 'id' => 9];
unset($map['gone']);
$rows = [[], [1], $shifted, $map, ['id' => &$shared], ['id' => null, 'name' => 'n']];
// More shapes than a table has entries.
for ($i = 0; $i < 600; $i++) {
    $rows[] = eval("return ['k$i' => 0" . str_repeat(", 'pad' => 0", $i % 2) . ($i % 3 ? ", 'id' => $i" : '') . '];');
}
for ($round = 0; $round < 2; $round++) {
    $found = array_map(read(...), $rows);
    echo implode(' ', array_slice($found, 0, 10)), ' ', crc32(implode(' ', $found)), "\n";
}
--EXPECT--
- - - 9m 7 -n - 1 2 - 4050959543
- - - 9m 7 -n - 1 2 - 4050959543
