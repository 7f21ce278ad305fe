--TEST--
A string that was UTF-8 is checked again once it has changed
--FILE--
<?php
$text = str_repeat('é', 100);
$keys = [$text => 'found'];
for ($copy = $text . '', $round = 0; $round < 2; $round++) {
    $copy = str_repeat('é', 100);
    echo preg_match('/é/u', $copy), ' ', $keys[$copy], ' ', mb_strlen($copy), ' ';
    if ($round) $copy[1] = 'x'; else $copy .= "\xc3";
    var_dump(preg_match('/é/u', $copy));
}
--EXPECT--
1 found 100 bool(false)
1 found 100 bool(false)
