--TEST--
Loops over maps with gaps, loops by reference, and literals that are computed
--FILE--
<?php
class Typed { public int $n = 0; public string $text = 'abc'; }
function run() {
    $typed = new Typed();
    $alias = &$typed->n;
    for ($i = $total = 0; $i < 20000; $i++) {
        $key = 'k' . $i % 3;
        $map = [$key => 1, 7 => 2, 'k0' => 3, $i + 10 => 4];
        unset($map[7]);
        foreach ($map as $name => $value) $total += $value + strlen($name);
        foreach ($map as $name => &$value) if ($value++ === 4) $map['added'] = 9;
        unset($value);
        $all = [0, ...$map, $i, ...(array) $i];
        $open = new stdClass();
        $open->list[] = $i;
        $open->n = $i;
        $open->n++;
        $typed->text[$i % 3] = $key[1];
        try { $typed->n = $i < 19998 ? $i : ($i == 19998 ? '5' : 'x'); $typed->n++; } catch (TypeError $error) { echo $error->getMessage(), "\n"; }
    }
    echo $total, json_encode([$all, $open, $typed, $alias]), "\n";
}
run();
--EXPECT--
Cannot assign string to property Typed::$n of type int
308929[{"0":0,"k1":2,"k0":4,"1":5,"added":10,"2":19999,"3":19999},{"list":[19999],"n":20000},{"n":6,"text":"012"},6]
