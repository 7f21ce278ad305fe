--TEST--
An abstract __callStatic is refused under the name that was called
--FILE--
<?php
abstract class Facade {
    abstract public static function __callStatic($name, $arguments);
}
for ($messages = [], $i = 0; $i < 100; $i++) {
    try {
        Facade::fetch();
    } catch (Error $error) {
        $messages[$error->getMessage()] = true;
    }
}
echo implode("\n", array_keys($messages)), "\n";
--EXPECT--
Cannot call abstract method Facade::fetch()
