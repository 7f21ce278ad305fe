--TEST--
hrtime() counts from an origin that other processes share
--FILE--
<?php
$before = hrtime(true);
$child = (int) shell_exec(escapeshellarg(PHP_BINARY) . " -n -r 'echo hrtime(true);'");
var_dump($before < $child);
--EXPECT--
bool(true)
