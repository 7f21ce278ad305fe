--TEST--
Serialized structures with fields missing are refused
--FILE--
<?php
foreach (['ArrayObject', 'ArrayIterator', 'SplDoublyLinkedList', 'SplObjectStorage'] as $class) {
    try {
        unserialize('O:' . strlen($class) . ":\"$class\":0:{}");
    } catch (UnexpectedValueException $exception) {
        echo $exception->getMessage(), "\n";
    }
}
--EXPECT--
Incomplete or ill-typed serialization data
Incomplete or ill-typed serialization data
Incomplete or ill-typed serialization data
Incomplete or ill-typed serialization data
