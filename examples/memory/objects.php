<?php
// Numbers live in variables; objects, on the heap.

final class Point
{
    function __construct(public int $x, public int $y) {}
}

$answer = 42;
$start = new Point(0, 0);
$path = [$start, new Point(3, 4)];
$path[] = new Point(6, 8);

// One object, reached in two ways.
$start->x = 1;
echo $path[0]->x, "\n";
