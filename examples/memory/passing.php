<?php
// Three ways to pass something to a function.

function byValue(array $list): void
{
    $list[] = 4; // the write makes a copy
    echo 'inside: ', count($list), "\n";
}

function byHandle(stdClass $box): void
{
    $box->size = 2; // the same object
}

function byReference(int &$number): void
{
    $number++; // the same variable
}

$list = range(1, 3);
$box = (object) ['size' => 1];
$number = 1;
byValue($list);
byHandle($box);
byReference($number);
echo count($list), " $box->size $number\n";
