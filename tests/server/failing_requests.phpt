--TEST--
A request that fails, exits or never ends does not hurt those that wait behind it
--FILE--
<?php
require __DIR__ . '/site.inc';
$site = new Site([
    'index.php' => 'class Counter { static $count = 0; } echo ++Counter::$count;',
    'fatal.php' => 'ini_set("fatal_error_backtraces", 0); class Twice {} eval("class Twice {}");',
    'exit.php' => 'class Last { function __destruct() { echo " destructed"; } } $last = new Last; $fiber = new Fiber(fn () => Fiber::suspend()); $fiber->start(); exit("exit");',
    'loop.php' => 'ini_set("fatal_error_backtraces", 0); set_time_limit(1); while (true);',
]);
$waiting = array_map($site->send(...), ['', 'fatal.php', '', 'exit.php', '', 'loop.php', '']);
foreach ($waiting as $response) {
    echo $response(), "\n";
}
--EXPECT--
1
Fatal error: Cannot redeclare class Twice (previously declared in /fatal.php:1) in /fatal.php(1) : eval()'d code on line 1
1
exit destructed
1
Fatal error: Maximum execution time of 1 second exceeded in /loop.php on line 1
1
