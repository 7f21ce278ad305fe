--TEST--
The three dumps show visibility, references and recursion
--FILE--
<?php
class Node { public int $unset; protected $list = [1.5, 'x']; private $self; function tie() { $this->self = $this; } }
$node = new Node;
$shared = 1;
var_export([$node, "it's"]);
$node->tie();
var_dump([&$shared, $node]);
print_r($node);
--EXPECT--
array (
  0 => 
  \Node::__set_state(array(
     'list' => 
    array (
      0 => 1.5,
      1 => 'x',
    ),
     'self' => NULL,
  )),
  1 => 'it\'s',
)array(2) {
  [0]=>
  &int(1)
  [1]=>
  object(Node)#1 (2) {
    ["unset"]=>
    uninitialized(int)
    ["list":protected]=>
    array(2) {
      [0]=>
      float(1.5)
      [1]=>
      string(1) "x"
    }
    ["self":"Node":private]=>
    *RECURSION*
  }
}
Node Object
(
    [list:protected] => Array
        (
            [0] => 1.5
            [1] => x
        )

    [self:Node:private] => Node Object
 *RECURSION*
)
