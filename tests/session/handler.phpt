--TEST--
A handler hears of each step, and of the last ones at shutdown
--FILE--
<?php
ob_start();
class Handler implements SessionHandlerInterface, SessionUpdateTimestampHandlerInterface {
    function open($path, $name): bool { return (bool) print "open $name\n"; }
    function close(): bool { return (bool) print "close\n"; }
    function read($id): string { return 'count|i:1;'; }
    function write($id, $data): bool { return (bool) print "write $id $data\n"; }
    function destroy($id): bool { return true; }
    function gc($lifetime): int { return 0; }
    function validateId($id): bool { return true; }
    function updateTimestamp($id, $data): bool { return (bool) print "touch $id\n"; }
}
session_set_save_handler(new Handler);
session_id('abc');
session_start();
session_commit();
session_start();
register_shutdown_function(fn() => $_SESSION['count']++);
--EXPECT--
open PHPSESSID
touch abc
close
open PHPSESSID
write abc count|i:2;
close
