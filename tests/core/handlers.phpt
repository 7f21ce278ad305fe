--TEST--
Error handlers stack
--FILE--
<?php
set_error_handler(function ($level, $message) { echo "outer $level $message\n"; });
set_error_handler(fn() => false, E_USER_NOTICE);
@trigger_error('passed on');
echo error_get_last()['message'], "\n";
restore_error_handler();
trigger_error('handled', E_USER_WARNING);
register_shutdown_function(fn($word) => print("$word\n"), 'last');
--EXPECT--
passed on
outer 512 handled
last
