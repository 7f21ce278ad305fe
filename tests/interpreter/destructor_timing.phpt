--TEST--
Fast paths run destructors where PHP does
--FILE--
<?php
class Noisy { public $v = 1; function __construct(public string $name) {} function __destruct() { echo "~$this->name "; } function get() { return 2; } }
function drop(Noisy $n) { return 3; }
for ($round = 0; $round < 3; $round++) {
    echo (new Noisy('a'))->v, ' ', (new Noisy('b'))->get(), ' ', drop(new Noisy('c')), ' ';
    $x = new Noisy('d');
    $x = 4;
    foreach ([new Noisy('e')] as $y);
    $y = null;
    echo "\n";
}
--EXPECT--
~a 1 ~b 2 ~c 3 ~d ~e 
~a 1 ~b 2 ~c 3 ~d ~e 
~a 1 ~b 2 ~c 3 ~d ~e
