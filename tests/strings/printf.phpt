--TEST--
printf flags, positions and errors
--FILE--
<?php
printf("[%5s] [%-5s] [%'*8.2f] [%+05d] [%x] [%b] [%u] [%c]\n", 'ab', 'ab', 3.14159, 42, 255, 5, -1, 65);
printf("[%.2e] [%g] [%G] [%.*f] [%.3s]\n", 12345.678, 0.00001234, 1e20, 2, 1.005, 'abcdef');
vprintf('%2$s %1$04d' . "\n", [7, 'b']);
foreach (['%d %d', '%y', '%'] as $format) {
    try { sprintf($format, 1); } catch (Error $e) { echo get_class($e), ': ', $e->getMessage(), "\n"; }
}
echo json_encode(sscanf('age: 42 0x1f abc', 'age: %d %i %[a-b]%c')), "\n";
--EXPECT--
[   ab] [ab   ] [****3.14] [+0042] [ff] [101] [18446744073709551615] [A]
[1.23e+4] [1.234e-5] [1.0E+20] [1.00] [abc]
b 0007
ArgumentCountError: 3 arguments are required, 2 given
ValueError: Unknown format specifier "y"
ValueError: Missing format specifier at end of string
[42,31,"ab","c"]
