<?php
// Objects that hold each other never count down to zero.

final class Person
{
    public ?Person $friend = null;

    function __construct(public string $name) {}
}

$ann = new Person('Ann');
$bob = new Person('Bob');
$ann->friend = $bob;
$bob->friend = $ann;
unset($ann, $bob);

// The collector runs by itself; this only hurries it.
$freed = gc_collect_cycles();
echo "$freed freed\n";
