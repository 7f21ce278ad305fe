--TEST--
insteadof and as choose, rename and hide trait methods
--FILE--
<?php
trait Left { function side() { return 'left'; } }
trait Right { function side() { return 'right'; } }
class Both {
    use Left, Right { Left::side insteadof Right; Right::side as protected other; }
    function all() { return $this->side() . ' ' . $this->other(); }
}
echo (new Both)->all(), "\n";
class Clash { use Left, Right; }
--EXPECTF--
left right

Fatal error: Trait method Right::side has not been applied as Clash::side, because of collision with Left::side in %s on line 9
