--TEST--
Clones, dynamic properties and static methods are reached on objects of several classes
--FILE--
<?php
class Plain { public $n = 1; static function kind() { return 1; } }
class Other extends Plain { static function kind() { return 2; } }
class Doubling extends Plain { function __clone() { $this->n *= 2; } }
function run(array $objects, object $record, array $names) {
    for ($i = $sum = 0; $i < 6000; $i++) {
        $sum += (clone $objects[$i % count($objects)])->n + (clone $objects[0])->kind() + ($record->{$names[$i % 2]} ?? 100);
    }
    return $sum;
}
$record = json_decode('{"a": 10, "7": 20}');
echo run([new Plain, new Other], $record, ['a', 'b']), ' ', run([new Other, new Doubling], $record, ['7', '']);
--EXPECT--
342000 381000
