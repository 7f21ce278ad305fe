--TEST--
exit inside a fiber ends the program
--FILE--
<?php
register_shutdown_function(fn() => print "shutdown\n");
(new Fiber(function () { try { exit("leaving\n"); } finally { echo "not run\n"; } }))->start();
echo "not reached\n";
--EXPECT--
leaving
shutdown
