--TEST--
What a request changes in its settings and its process does not reach the next
--FILE--
<?php
require __DIR__ . '/site.inc';
$site = new Site([
    'change.php' => 'ini_set("precision", 3); ini_set("open_basedir", "/nowhere"); putenv("MOOD=odd"); umask(0); error_reporting(0);
        setlocale(LC_ALL, "C.UTF-8"); date_default_timezone_set("Asia/Tokyo"); set_error_handler(fn () => true); preg_match("/./u", "\xff");
        stream_wrapper_unregister("file"); class_alias("stdClass", "Alias"); $GLOBALS["left"] = 1; ob_start(); echo "changed";',
    'show.php' => 'echo json_encode([(string) M_PI, ini_get("open_basedir"), getenv("MOOD"), umask() == 0, error_reporting() == E_ALL, setlocale(LC_TIME, "0"),
        date_default_timezone_get(), set_error_handler(null), preg_last_error(), is_file(__FILE__), class_exists("Alias"), isset($left), ob_get_level()]);',
], '-dprecision=5');
$site->show('show.php', 'change.php', 'show.php');
echo $site->send('show.php?unescaped=<">')() === $site->send('show.php')() ? 'same' : 'differs', "\n";
$site->write('show.php', 'echo md5(file_get_contents("php://input"));');
var_dump($site->send('show.php', $body = str_repeat('body', 300000))() === md5($body));
--EXPECT--
["3.1416","",false,false,true,"C","UTC",null,0,true,false,false,0]
changed
["3.1416","",false,false,true,"C","UTC",null,0,true,false,false,0]
same
bool(true)
