--TEST--
Each request loads the classes that a signature needs, and hears of deprecated ones
--FILE--
<?php
require __DIR__ . '/site.inc';
$site = new Site([
    'Food.php' => 'class Food {}',
    'Fish.php' => 'class Fish extends Food {}',
    'Pet.php' => 'class Pet { function eats(): Food {} }',
    'Cat.php' => 'class Cat extends Pet { function eats(): Fish {} }',
    'Tally.php' => 'class Tally implements Countable { function count() {} }',
    'index.php' => 'spl_autoload_register(function ($class) { echo "[$class]"; require "$class.php"; });
        ini_set("fatal_error_backtraces", 0);
        set_error_handler(function ($level, $message) { echo "(", substr($message, 0, 27), ")"; }); new Tally; new Cat;',
]);
$site->show('', '', '');
$site->write('Fish.php', 'class Fish {}');
$site->show('');
--EXPECT--
[Tally](Return type of Tally::count)[Cat][Pet][Fish][Food]
[Tally](Return type of Tally::count)[Cat][Pet][Fish][Food]
[Tally](Return type of Tally::count)[Cat][Pet][Fish][Food]
[Tally](Return type of Tally::count)[Cat][Pet][Fish][Food]
Fatal error: Declaration of Cat::eats(): Fish must be compatible with Pet::eats(): Food in /Cat.php on line 1
