--TEST--
A destructor may keep its cycle alive, and is not called again
--FILE--
<?php
class Phoenix { public $self; public $data = ['kept']; function __destruct() { echo "destructed\n"; $GLOBALS['saved'] = $this; } }
$bird = new Phoenix;
$bird->self = $bird;
unset($bird);
var_dump(gc_collect_cycles(), $saved->self->data);
$saved = null;
var_dump(gc_collect_cycles() > 0);
--EXPECT--
destructed
int(0)
array(1) {
  [0]=>
  string(4) "kept"
}
bool(true)
