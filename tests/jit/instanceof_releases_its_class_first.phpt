--TEST--
The object that names the class of an instanceof is freed before the value
--FILE--
<?php
final class Named {}
function ids(): string {
    $answer = new stdClass() instanceof (new Named());
    [$first, $second] = [new Named(), new Named()];
    return (int) $answer . ' ' . spl_object_id($first) . spl_object_id($second);
}
for ($sum = $i = 0; $i < 300; $i++) $sum = crc32($sum . ids());
echo $sum, "\n";
--EXPECT--
1065107157
