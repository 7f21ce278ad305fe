--TEST--
Keys are computed before their container is read, and locals when PHP reads them
--FILE--
<?php
class Stack {
    public $items = [];
    function add() { $this->items[] = 'new'; return 0; }
    function run() { return $this->items[$this->add()]; }
}
echo new Stack()->run(), "\n";
$i = 1;
echo implode(',', [$i, $i++, $i]), "\n";
echo $i . '-' . $i++ . '-' . $i, "\n";
$list = [1];
$list[1] = $list;
echo json_encode($list), "\n";
[$a, $b] = [1, 2];
[$a, $b] = [$b, $a];
echo $a, $b, "\n";
--EXPECT--
new
1,1,2
2-2-3
[1,[1]]
21
