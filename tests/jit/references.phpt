--TEST--
A variable that becomes a reference late is seen to change through it
--FILE--
<?php
function bump(&$n) { $n++; }
function run() {
    $list = [0, 0];
    for ($i = $n = 0; $i < 9000; $i++) {
        if ($i === 6000) { $alias = &$n; $element = &$list[1]; }
        if ($i > 6000) { bump($alias); $element++; }
        $copy = $list;
        $copy[1]++;
        $n += 2;
    }
    return [$n, $list, $copy];
}
echo json_encode(run());
--EXPECT--
[20999,[0,5999],[0,5999]]
