--TEST--
A built-in that is tried without a frame warns, throws and calls back once
--FILE--
<?php
class Word { function __toString(): string { echo debug_backtrace()[1]['function'], "\n"; return 'w'; } }
class Holder { public int $matches = 0; }
set_error_handler(function ($level, $message) { echo $message, "\n"; });
spl_autoload_register(function ($class) { echo "loading $class\n"; });
$holder = new Holder;
foreach ([[1, 'a'], [2, 'b'], [new Word, 'a..'], [[], 'c'], [new Word, 'd']] as [$part, $list]) {
    echo implode(',', [0, $part]), trim('abc', $list), "\n";
    var_dump(class_exists('Missing'), preg_match('/(b)/', $list, $matches), count($matches));
    try {
        preg_match('/a/', $list, $holder->matches);
    } catch (TypeError $error) {
        echo $error->getMessage(), ' in ', $error->getTrace()[0]['function'], "\n";
    }
}
--EXPECT--
0,1bc
loading Missing
bool(false)
int(0)
int(0)
Cannot assign array to reference held by property Holder::$matches of type int in preg_match
0,2abc
loading Missing
bool(false)
int(1)
int(2)
Cannot assign array to reference held by property Holder::$matches of type int in preg_match
implode
0,wtrim(): Invalid '..'-range, no character to the right of '..'
bc
loading Missing
bool(false)
int(0)
int(0)
Cannot assign array to reference held by property Holder::$matches of type int in preg_match
Array to string conversion
0,Arrayab
loading Missing
bool(false)
int(0)
int(0)
Cannot assign array to reference held by property Holder::$matches of type int in preg_match
implode
0,wabc
loading Missing
bool(false)
int(0)
int(0)
Cannot assign array to reference held by property Holder::$matches of type int in preg_match
