--TEST--
Asking about classes respects the caller's scope
--FILE--
<?php
class A { public $a = 1; protected $b; private static $c = 3; private function hidden() {} function inside() { return get_class_vars('A'); } }
class B extends A {}
class_alias('B', 'C');
echo json_encode([get_class_vars('B'), (new A)->inside(), get_class_methods('B'), get_object_vars(new C), get_parent_class('C')]), "\n";
echo json_encode([method_exists('B', 'hidden'), method_exists(new B, 'HIDDEN'), property_exists('A', 'c'), is_a('B', 'A'), is_subclass_of('C', 'A'), is_callable([new A, 'hidden'], false, $name), $name]), "\n";
--EXPECT--
[{"a":1},{"a":1,"b":null,"c":3},["inside"],{"a":1},"A"]
[false,true,true,false,true,false,"A::hidden"]
