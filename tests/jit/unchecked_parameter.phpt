--TEST--
A built-in that checks an argument itself gets an integer as it was given
--FILE--
<?php
$messages = [];
for ($i = 0; $i < 300; $i++) {
    try { strtr('text', $i); } catch (TypeError $e) { $messages[$e->getMessage()] = true; }
    try { get_parent_class($i); } catch (TypeError $e) { $messages[$e->getMessage()] = true; }
}
echo implode("\n", array_keys($messages)), "\n";
--EXPECT--
strtr(): Argument #2 ($from) must be of type array, int given
get_parent_class(): Argument #1 ($object_or_class) must be an object or a valid class name, int given
