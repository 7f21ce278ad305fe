--TEST--
Functions, methods and properties are found by names that are computed
--FILE--
<?php
function twice($x) { return $x . $x; }
final class Tools {
    public $first = 1;
    public $second = 2;
    private $hidden = 3;
    public function doFirst() { return 'a'; }
    public function doSecond() { return 'b'; }
    public static function third() { return 'c'; }
}
function call(string $name, $argument) { return $name($argument); }
$tools = new Tools();
$sum = 0;
for ($i = 0; $i < 600; $i++) {
    $name = ['strlen', 'is_int', 'strrev', 'twice', 'TWICE', '\strtoupper', 'Tools::third'][$i % ($i < 300 ? 3 : 7)];
    $part = ['First', 'Second', 'SECOND'][$i % 3];
    $sum = crc32($sum . call($name, "v$i") . $tools->{"do$part"}() . ($tools->{lcfirst($i % 5 ? $part : 'Hidden')} ?? '-'));
}
echo $sum, "\n";
foreach (['missing', 'compact', 'func_get_args'] as $name) {
    try { call($name, 'name'); } catch (Error $e) { echo $e->getMessage(), "\n"; }
}
--EXPECT--
3705570306
Call to undefined function missing()
Cannot call compact() dynamically
func_get_args() expects exactly 0 arguments, 1 given
