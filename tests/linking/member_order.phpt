--TEST--
Own members come before those of traits, the parent and interfaces
--FILE--
<?php
interface Shape { const SIDES = 0; }
trait Named { public $name = 'n'; function name() {} }
class Base { public $id = 1; public $kind = 'base'; function id() {} }
class Square extends Base implements Shape {
    use Named;
    public $side = 2;
    public $kind = 'square';
    function side() {}
}
echo json_encode([new Square, get_class_methods(Square::class), Square::SIDES]);
--EXPECT--
[{"id":1,"kind":"square","side":2,"name":"n"},["side","name","id"],0]
