--TEST--
Iterators compose
--FILE--
<?php
$tree = new RecursiveArrayIterator(['a' => 1, 'b' => ['c' => 2, 'd' => ['e' => 3]], 'f' => 4]);
foreach (new RecursiveTreeIterator($tree) as $line) {
    echo $line, "\n";
}
$even = new CallbackFilterIterator(new RecursiveIteratorIterator($tree), fn($number) => $number % 2 == 0);
echo implode(' ', iterator_to_array(new LimitIterator(new InfiniteIterator($even), 1, 4), false)), "\n";
--EXPECT--
|-1
|-Array
| |-2
| \-Array
|   \-3
\-4
4 2 4 2
