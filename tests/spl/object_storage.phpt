--TEST--
SplObjectStorage maps objects to data
--FILE--
<?php
$storage = new SplObjectStorage;
[$first, $second] = [new stdClass, new stdClass];
$storage[$first] = 'one';
$storage[$second] = 'two';
unset($storage[$first]);
foreach ($storage as $index => $object) {
    echo $index, ' ', $storage[$object], ' ', count($storage), "\n";
}
--EXPECT--
0 two 1
