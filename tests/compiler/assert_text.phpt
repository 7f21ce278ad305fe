--TEST--
assert() shows its argument
--FILE--
<?php
try {
    assert(0 && (fn(int $a = 1): ?int => $a ** -2)(...[1, 'b' => "x$y"]) instanceof \A);
} catch (AssertionError $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
assert(0 && (fn(int $a = 1): ?int => $a ** (-2))(...[1, 'b' => "x$y"]) instanceof \A)
