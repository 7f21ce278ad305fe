--TEST--
Leaving a loop early runs the generator's finally block
--FILE--
<?php
function numbers() { try { yield from [1, 2]; yield from new ArrayIterator([3, 4]); } finally { echo "closed\n"; } }
foreach (numbers() as $key => $n) { echo "$key=$n\n"; if ($n === 3) break; }
echo "end\n";
--EXPECT--
0=1
1=2
0=3
closed
end
