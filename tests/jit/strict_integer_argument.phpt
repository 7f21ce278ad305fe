--TEST--
With strict types an integer is no string, however hot the call
--FILE--
<?php
declare(strict_types=1);
function width(string $text): int { return strlen($text); }
$refused = 0;
for ($i = 0; $i < 300; $i++) {
    try { width($i % 2 ? $i : 'text'); } catch (TypeError) { $refused++; }
    try { str_pad($i % 3 ? $i : 'text', 5); } catch (TypeError) { $refused++; }
}
echo $refused, "\n";
--EXPECT--
350
