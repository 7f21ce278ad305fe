--TEST--
A nullsafe operator on null skips the rest of its chain
--FILE--
<?php
function noisy() { echo "evaluated\n"; return 0; }
$none = null;
var_dump($none?->a[noisy()]->b(noisy()), isset($none?->a->b), empty($none?->a()->b), $none?->a ?? 'default');
--EXPECT--
NULL
bool(false)
bool(true)
string(7) "default"
