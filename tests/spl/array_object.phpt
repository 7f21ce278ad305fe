--TEST--
ArrayObject and its iterator share their elements
--FILE--
<?php
$object = new ArrayObject(['b' => 2, 'a' => null]);
$object['list'][] = 1;
var_dump(isset($object['a']), $object->offsetExists('a'));
$object->ksort();
foreach ($object as $key => $value) {
    echo $key, ' ', json_encode($value), "\n";
    if ($key === 'a') {
        $object['z'] = 26;
    }
}
--EXPECT--
bool(false)
bool(true)
a null
b 2
list [1]
z 26
