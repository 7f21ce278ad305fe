--TEST--
A handler can be six separate functions, each of which is checked
--FILE--
<?php
ob_start();
error_reporting(E_ALL & ~E_DEPRECATED);
$yes = fn() => true;
try {
    session_set_save_handler($yes, $yes, 'missing', $yes, $yes, $yes);
} catch (TypeError $error) {
    echo $error->getMessage(), "\n";
}
session_set_save_handler($yes, $yes, fn() => 'a|i:1;', fn($id, $data) => (bool) print $data, $yes, $yes);
session_start();
$_SESSION['a']++;
--EXPECT--
session_set_save_handler(): Argument #3 ($read) must be a valid callback, function "missing" not found or invalid function name
a|i:2;
