--TEST--
Variadic functions keep their arguments as they were given, in every tier
--FILE--
<?php
function first(...$all) { return $all[0] ?? 'none'; }
function sum(int $start = 1, int|float ...$rest) { foreach ($rest as $n) $start += $n; return $start; }
function changed($a, ...$rest) { $rest[] = 'more'; array_shift($rest); return [$rest, func_get_args(), func_num_args()]; }
function passed(...$all) { return sum(10, ...$all); }
function refuse(string ...$all) { $all = null; throw new Exception(); }
function counted(...$all) { yield count($all); yield func_get_args(); }
for ($i = $total = 0; $i < 20000; $i++) {
    $total += first($i, 2) + sum() + sum($i, 1, 2) + passed(1, $i) + sum(...[1, 2], ...[3]);
    $seen = [first(), changed(1, $i, "s$i"), sum(1, $i == 19999 ? '2.5' : 2), iterator_to_array(counted($i, 1))];
    try { refuse("a$i", $i < 19999 ? 'b' : []); } catch (Throwable $error) { $thrown = $error->getTrace()[0]['args']; }
}
echo $total, json_encode([$seen, $thrown, $error::class]), "\n";
--EXPECT--
600390000[["none",[["s19999","more"],[1,19999,"s19999"],3],3.5,[2,[19999,1]]],["a19999",[]],"TypeError"]
