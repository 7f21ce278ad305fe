--TEST--
An element that was once passed by reference is copied with its array
--FILE--
<?php
$original = [[1]];
array_push($original[0], 2);
$copy = $original;
$copy[0][0] = 9;
echo json_encode([$original, $copy]);
--EXPECT--
[[[1,2]],[[9,2]]]
