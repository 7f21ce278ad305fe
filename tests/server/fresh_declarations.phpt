--TEST--
Each request declares, autoloads and evaluates everything again, however warm its code is
--FILE--
<?php
require __DIR__ . '/site.inc';
foreach (['', 'jit'] as $stress) {
    $site = null;
    $site = new Site([
        'Base.php' => 'class Base { static $made = 0; const UNIT = SIZE * 2; public $unit = self::UNIT;
            static function make() { static::$made++; return new static; } static function unit() { return static::UNIT; } }',
        'Leaf.php' => 'class Leaf extends Base { function calls() { static $calls = 0; return ++$calls; } }',
        'Plain.php' => 'class Plain { static $seen = []; static int $count = 5; }',
        'Suit.php' => 'enum Suit: string { case Hearts = "h"; case Spades = "s"; const BEST = self::Spades; }',
        'index.php' => 'spl_autoload_register(function ($class) { echo "[$class]"; require "$class.php"; });
            define("SIZE", (int) $_GET["size"]);
            function once() { static $object = new stdClass; return spl_object_id($object); }
            function work($name) {
                Plain::$seen[] = Plain::$count++;
                return [SIZE, Leaf::make()->unit, (new $name)->calls(), Leaf::unit(), Suit::BEST === Suit::from("s"), once()];
            }
            for ($i = 0; $i < 3; $i++) $last = work("Leaf");
            $cycle = new stdClass; $cycle->self = $cycle;
            echo json_encode([$last, Base::$made, Plain::$seen, spl_object_id($cycle), spl_object_id(Suit::Hearts), count(get_included_files())]);',
    ], "-dhathi.stress=$stress");
    $site->show('?size=1', '?size=1', '?size=1', '?size=7', '?size=1');
}
--EXPECT--
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[7,14,3,14,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[7,14,3,14,true,4],3,[5,6,7],5,2,5]
[Plain][Leaf][Base][Suit][[1,2,3,2,true,4],3,[5,6,7],5,2,5]
