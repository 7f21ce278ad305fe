--TEST--
Hathi\inspect tells how a value is stored
--FILE--
<?php
function show(array $facts) { echo json_encode($facts), "\n"; }
$n = 1;
show(Hathi\inspect($n));
$alias = &$n;
show(Hathi\inspect($n));
show(Hathi\inspect([1, 2]));
$list = range(1, 3);
show(Hathi\inspect($list));
$copy = $list;
show(Hathi\inspect($list));
echo Hathi\inspect(['a' => $n])['layout'], ' ', Hathi\inspect(array_flip(range(5, 500)))['layout'], "\n";

// What another variable also holds is not retained, and a cycle is.
class Link { public $to; public $data; }
$shared = str_repeat('s', 1000);
$a = new Link; $a->data = $shared;
$a->to = new Link; $a->to->to = $a; $a->to->data = str_repeat('o', 1000);
$retained = Hathi\inspect($a)['retained_bytes'];
show(Hathi\inspect($a));
$before = memory_get_usage();
unset($a);
gc_collect_cycles();
var_dump($before - memory_get_usage() === $retained);
--EXPECT--
{"type":"int","count":null,"reference":false,"shared":false,"layout":"inline","own_bytes":0,"retained_bytes":0}
{"type":"int","count":null,"reference":true,"shared":false,"layout":"inline","own_bytes":0,"retained_bytes":0}
{"type":"array","count":null,"reference":false,"shared":true,"layout":"list","own_bytes":0,"retained_bytes":0}
{"type":"array","count":1,"reference":false,"shared":false,"layout":"list","own_bytes":56,"retained_bytes":56}
{"type":"array","count":2,"reference":false,"shared":true,"layout":"list","own_bytes":56,"retained_bytes":56}
record map
{"type":"Link","count":2,"reference":false,"shared":true,"layout":"slots","own_bytes":40,"retained_bytes":1104}
bool(true)
