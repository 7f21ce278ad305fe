--TEST--
An error handler sees the line, and its changes count, in compiled code
--FILE--
<?php
function read(array $list, int $i) { return $list[$i]; }
function run() {
    $seen = [];
    set_error_handler(function ($level, $message, $file, $line) use (&$seen) { $seen[] = "$message on $line in " . debug_backtrace()[1]['function']; });
    for ($i = $sum = 0, $list = range(0, 5999); $i < 6002; $i++) $sum += read($list, $i) + count($seen);
    return [$sum, $seen];
}
echo json_encode(run());
--EXPECT--
[17997003,["Undefined array key 6000 on 2 in read","Undefined array key 6001 on 2 in read"]]
