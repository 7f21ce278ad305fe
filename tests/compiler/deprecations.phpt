--TEST--
Compile-time deprecations and warnings
--FILE--
<?php
function f(int $a = null, $b = 1, $c) {}
while (false) {
    switch (1) {
        case 1; continue;
    }
}
echo (integer) '1', "\n";
--EXPECTF--
Deprecated: Non-canonical cast (integer) is deprecated, use the (int) cast instead in %s on line 8

Deprecated: f(): Implicitly marking parameter $a as nullable is deprecated, the explicit nullable type must be used instead in %s on line 2

Deprecated: f(): Optional parameter $b declared before required parameter $c is implicitly treated as a required parameter in %s on line 2

Deprecated: Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead in %s on line 5

Warning: "continue" targeting switch is equivalent to "break". Did you mean to use "continue 2"? in %s on line 5
1
