--TEST--
Garbage does not count against memory_limit
--FILE--
<?php
ini_set('memory_limit', '8M');
$recent = [];
for ($i = 0; $i < 400; $i++) {
    $cycle = $recent[$i % 20] = new stdClass;
    $cycle->self = $cycle;
    $cycle->load = str_repeat('x', 200_000);
}
echo "done\n";
--EXPECT--
done
