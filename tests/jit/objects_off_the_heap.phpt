--TEST--
An object that was never allocated is whole, and has its id, when it escapes at last
--FILE--
<?php
final class Point {
    function __construct(public float $x, public ?Point $from = null) {}
    function moved(float $by): Point { return new Point($this->x + $by, $this); }
}
function last(int $count) {
    for ($i = 0; ; $i++) {
        $point = new Point($i)->moved(0.5);
        $pair = [$point, $point];
        if ($i === $count) return $pair;
    }
}
var_dump(last(20000));
--EXPECT--
array(2) {
  [0]=>
  object(Point)#2 (2) {
    ["x"]=>
    float(20000.5)
    ["from"]=>
    object(Point)#1 (2) {
      ["x"]=>
      float(20000)
      ["from"]=>
      NULL
    }
  }
  [1]=>
  object(Point)#2 (2) {
    ["x"]=>
    float(20000.5)
    ["from"]=>
    object(Point)#1 (2) {
      ["x"]=>
      float(20000)
      ["from"]=>
      NULL
    }
  }
}
