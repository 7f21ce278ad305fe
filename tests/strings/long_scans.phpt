--TEST--
Searches that work by blocks find a byte wherever it is
--FILE--
<?php
$hash = hash_init('md5');
for ($at = 0; $at < 300; $at++) {
    foreach (['A', '"', "\n", 'é', '/'] as $odd) {
        $text = str_repeat('a', $at) . $odd . str_repeat('b', 300 - $at);
        hash_update($hash, strtolower($text) . strtoupper($text) . addslashes($text) . rawurlencode($text) . json_encode($text));
    }
}
echo hash_final($hash), "\n";
--EXPECT--
13e5c38811c1eb3117bea7d6ecdf4aff
