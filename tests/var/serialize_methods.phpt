--TEST--
__unserialize and __wakeup run after everything is read, innermost first
--FILE--
<?php
class Inner { public $kept = 1; public $lost = 2; function __sleep() { return ['kept']; } function __wakeup() { echo "inner\n"; } }
class Outer { function __serialize() { return [new Inner]; } function __unserialize($data) { echo "outer\n"; } }
echo $text = serialize(new Outer), "\n";
unserialize($text);
echo serialize(unserialize($text, ['allowed_classes' => false])), "\n";
var_dump(unserialize('a:1:{i:0;s:9:"short";}'));
--EXPECTF--
O:5:"Outer":1:{i:0;O:5:"Inner":1:{s:4:"kept";i:1;}}
inner
outer
O:5:"Outer":1:{s:1:"0";O:5:"Inner":1:{s:4:"kept";i:1;}}

Warning: unserialize(): Error at offset 11 of 22 bytes in %s on line 7
bool(false)
