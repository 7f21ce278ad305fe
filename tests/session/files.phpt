--TEST--
A session's variables come back from its file, references included, until it is destroyed
--FILE--
<?php
ob_start();
mkdir($directory = sys_get_temp_dir() . '/sessions' . getmypid());
session_save_path($directory);
foreach (['php', 'php_binary', 'php_serialize'] as $format) {
    session_id('one');
    session_start(['serialize_handler' => $format]);
    $_SESSION = ['a' => 1, 'object' => new stdClass];
    $_SESSION['b'] = &$_SESSION['a'];
    session_write_close();
    echo addcslashes(file_get_contents("$directory/sess_one"), "\0..\37"), "\n";
    $_SESSION = [];
    session_start();
    $_SESSION['a']++;
    var_dump($_SESSION['b'], session_regenerate_id(true), file_exists("$directory/sess_one"), session_destroy());
}
session_id('../escape');
var_dump(@session_start());
session_id('planted');
session_start(['use_strict_mode' => true]);
var_dump(strlen(session_id()), @ini_set('session.name', 'late'), session_destroy(), rmdir($directory));
--EXPECT--
a|i:1;object|O:8:"stdClass":0:{}b|R:1;
int(2)
bool(true)
bool(false)
bool(true)
\001ai:1;\006objectO:8:"stdClass":0:{}\001bR:1;
int(2)
bool(true)
bool(false)
bool(true)
a:3:{s:1:"a";i:1;s:6:"object";O:8:"stdClass":0:{}s:1:"b";R:2;}
int(2)
bool(true)
bool(false)
bool(true)
bool(false)
int(32)
bool(false)
bool(true)
bool(true)
