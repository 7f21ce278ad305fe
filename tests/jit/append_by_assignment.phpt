--TEST--
Assigning a string its own extension leaves its copies alone
--FILE--
<?php
function grow(mixed $text, mixed $tail): array {
    for ($copies = [], $i = 0; $i < 300; $i++) {
        if ($i % 100 == 1) $copies[] = $text;
        $text = $text . $tail;
    }
    return [...array_map(strlen(...), $copies), strlen($text)];
}
function through(&$text, int $times): void {
    while ($times--) $text = $text . ($times % 10);
}
$named = new class { public function __toString(): string { return 'abc'; } };
foreach ([['', 'ab'], ['x', 7], [12, 'ab'], [null, $named], [$named, 1.5], ['', 'ab']] as [$text, $tail]) {
    echo implode(' ', grow($text, $tail)), "\n";
}
$kept = $text = str_repeat('-', 3);
through($text, 200);
echo $kept, ' ', md5($text), "\n";
set_error_handler(fn (int $level, string $message) => print "$message\n");
$first = $first . $second;
--EXPECT--
2 202 402 600
2 102 202 301
4 204 404 602
3 303 603 900
6 306 606 903
2 202 402 600
--- ddd4d2316da3f12e737e35b717ae21e4
Undefined variable $first
Undefined variable $second
