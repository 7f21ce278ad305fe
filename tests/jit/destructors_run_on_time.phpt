--TEST--
Destructors run at the same points and in the same order in compiled code
--FILE--
<?php
class Noted {
    function __construct(public string $name, public int $round) {}
    function __destruct() { if ($this->round === 5000) echo "~$this->name "; }
    function __toString() { return $this->name; }
}
function use_up(Noted $noted) { if ($noted->round === 5000) echo 'used '; }
function round_of(int $i) {
    $a = new Noted('a', $i);
    $a = new Noted('b', $i);
    use_up(new Noted('c', $i));
    $same = new Noted('left', $i) == new Noted('right', $i);
    $pair = [new Noted('d', $i), $a];
    unset($a);
    if ($i === 5000) echo 'end ';
}
for ($i = 0; $i < 6000; $i++) round_of($i);
--EXPECT--
~a used ~c ~left ~right end ~d ~b
