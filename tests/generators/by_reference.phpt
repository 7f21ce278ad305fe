--TEST--
A generator yields references
--FILE--
<?php
function &each(array &$items) { foreach ($items as $key => &$item) yield $key => $item; }
$items = ['a' => 1, 'b' => 2];
foreach (each($items) as &$item) $item *= 10;
unset($item);
echo json_encode($items), "\n";
--EXPECT--
{"a":10,"b":20}
