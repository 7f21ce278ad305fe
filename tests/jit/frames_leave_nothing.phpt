--TEST--
Variables that a function makes by name end with it
--FILE--
<?php
class Counted {
    static int $alive = 0;
    function __construct() { self::$alive++; }
    function __destruct() { self::$alive--; }
}
function extracts() { extract(['unnamed' => new Counted]); }
function assigns(string $name) { $$name = new Counted; }
function evaluates() { eval('$unnamed = new Counted;'); }
function reads($a) { return count(get_defined_vars()) + count(@compact('a', 'none')); }
for ($i = $sum = 0; $i < 5000; $i++) {
    extracts();
    assigns('unnamed');
    evaluates();
    $sum += reads($i) + Counted::$alive;
}
echo $sum;
--EXPECT--
10000
