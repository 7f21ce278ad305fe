--TEST--
Each cast to an array shows the properties that the object has then
--FILE--
<?php
#[AllowDynamicProperties]
class Point { public $x = 1; protected int $y = 2; private $z = 3; }
$point = new Point;
$show = function () use ($point) { echo json_encode((array) $point), json_encode($point), "\n"; };
$show();
$show();
unset($point->x);
$show();
$point->x = 4;
$show();
$point->extra = 5;
$show();
--EXPECT--
{"x":1,"\u0000*\u0000y":2,"\u0000Point\u0000z":3}{"x":1}
{"x":1,"\u0000*\u0000y":2,"\u0000Point\u0000z":3}{"x":1}
{"\u0000*\u0000y":2,"\u0000Point\u0000z":3}{}
{"x":4,"\u0000*\u0000y":2,"\u0000Point\u0000z":3}{"x":4}
{"x":4,"\u0000*\u0000y":2,"\u0000Point\u0000z":3,"extra":5}{"x":4,"extra":5}
