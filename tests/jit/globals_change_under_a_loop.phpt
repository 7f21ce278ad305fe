--TEST--
A top-level loop sees what functions do to its variables
--FILE--
<?php
function meddle(int $i) { if ($i === 7000) $GLOBALS['step'] = 0.5; elseif ($i === 8000) unset($GLOBALS['gone']); }
for ($i = $sum = 0, $step = 1, $gone = 2; $i < 9000; $i++) { meddle($i); $sum += $step + ($gone ?? 100); }
var_dump($sum);
--EXPECT--
float(124000)
