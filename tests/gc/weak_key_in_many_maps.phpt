--TEST--
One object is a key in many weak maps, whose values go in the order that they came
--FILE--
<?php
final class Noisy {
    public function __construct(private int $number) {}
    public function __destruct() { echo $this->number, ' '; }
}
$key = new stdClass();
for ($maps = [], $i = 0; $i < 12; $i++) {
    $maps[$i] = new WeakMap();
    $maps[$i][$key] = new Noisy($i);
}
unset($maps[3], $maps[7][$key]);
echo "| ";
unset($key);
echo '| ', array_sum(array_map(count(...), $maps)), "\n";
--EXPECT--
3 7 | 0 1 2 4 5 6 8 9 10 11 | 0
