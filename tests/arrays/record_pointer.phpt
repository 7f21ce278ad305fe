--TEST--
A record keeps its internal pointer while it grows, is copied and becomes a map
--FILE--
<?php
$row = ['a' => 1, 'b' => 2];
next($row);
foreach (range(0, 40) as $i) {
    $row["k$i"] = $i;
    $copy = $row;
    $copy['b'] = $i;
    if (key($row) !== 'b' || current($copy) !== $i) echo "lost at $i\n";
}
$row = ['id' => 1, 'name' => 'x'];
end($row);
next($row);
var_dump(key($row));
$row['price'] = 2.5;
var_dump(key($row), prev($row));
foreach ($row as &$field) echo key($row), ' ';
unset($field, $row['id']);
var_dump(key($row), array_map('strval', ['id' => 1, 'name' => 'x']));
--EXPECT--
NULL
string(5) "price"
string(1) "x"
name name name string(4) "name"
array(2) {
  ["id"]=>
  string(1) "1"
  ["name"]=>
  string(1) "x"
}
