--TEST--
A stored property keeps its type; one that is only read may narrow it
--FILE--
<?php
interface Reads { public int|string $id { get; } }
class Row implements Reads { public int $id = 1; }
echo "narrowed\n";
class Wider extends Row implements Reads { public int|string $id = 1; }
--EXPECTF--
narrowed

Fatal error: Type of Wider::$id must be int (as in class Row) in %s on line 5
