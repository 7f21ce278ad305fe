--TEST--
An element is bound to a reference, and lets go of what it held
--FILE--
<?php
final class Noisy { public function __construct(public int $id) {} public function __destruct() { $GLOBALS['log'] .= $this->id % 10; } }
function link_items(array $tree, int $i): array {
    $item = ['id' => $i];
    $tree['children'][] = &$item;
    $tree['last'] = new Noisy($i);
    $tree['last'] = &$item;
    $GLOBALS['log'] .= '.';
    $other = 0;
    $tree['swapped'] = &$other;
    $tree['swapped'] = &$item;
    $item['id']++;
    return [$tree, $other];
}
[$log, $start] = ['', ['children' => [1]]];
for ($i = 0; $i < 300; $i++) $log = crc32($log) . json_encode(link_items($start, $i));
echo $log, json_encode($start), "\n";
--EXPECT--
2889535956[{"children":[1,{"id":300}],"last":{"id":300},"swapped":{"id":300}},0]{"children":[1]}
