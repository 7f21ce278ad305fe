--TEST--
A time limit ends an endless loop, and shutdown functions still run
--FILE--
<?php
register_shutdown_function(fn () => print "status " . connection_status() . "\n");
set_time_limit(1);
while (true);
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded in %s on line %d
%Astatus 2
