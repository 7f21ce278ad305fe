--TEST--
Late static properties, globals, computed keys and offsets stay right once they are fast
--FILE--
<?php
class A { static $n = 0; static int $typed = 0; static function bump($v) { static::$typed = $v; return static::class . ++static::$n . static::$typed; } }
class B extends A { static $n = 10; }
class Store extends ArrayObject { function offsetSet($k, $v): void { if ($v === 2) throw new Exception("no $k"); echo "set $k "; } }
function read() { global $g; return $g; }
foreach ([1, '2', 3] as $i) {
    echo A::bump($i), ' ', B::bump($i), ' ';
    unset($g);
    $g = $i;
    echo read(), ' ', json_encode([$i => 'a', "k$i" => $i ** 2, 2 => 'b']), ' ';
    $s = $t = 'abc';
    $s[(int) $i] = 'x';
    $o = new stdClass;
    $o->a = 1;
    $o->self = (array) $o;
    echo $s, $t, json_encode($o), ' ';
    $store = new Store;
    try { $store[$s] = (int) $i; } catch (Exception $e) { echo $e->getMessage(); }
    echo "\n";
}
--EXPECT--
A11 B111 1 {"1":"a","k1":1,"2":"b"} axcabc{"a":1,"self":{"a":1}} set axc 
A22 B122 2 {"2":"b","k2":4} abxabc{"a":1,"self":{"a":1}} no abx
A33 B133 3 {"3":"a","k3":9,"2":"b"} abcxabc{"a":1,"self":{"a":1}} set abcx
