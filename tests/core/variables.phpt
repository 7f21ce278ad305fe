--TEST--
compact and extract
--FILE--
<?php
function scope() {
    $a = 1;
    $source = ['a' => 2, 'b' => 3, 0 => 4];
    echo extract($source, EXTR_PREFIX_SAME | EXTR_REFS, 'p'), "\n";
    $b = 5;
    echo json_encode(compact('a', ['p_a', 'source'], 'missing')), "\n";
}
scope();
--EXPECTF--
2

Warning: compact(): Undefined variable $missing in %s on line %d
{"a":1,"p_a":2,"source":{"a":2,"b":5,"0":4}}
