--TEST--
Bad patterns warn, and bad subjects set the last error
--FILE--
<?php
foreach (['abc', '/a', '(a', '/a/k', '/(/'] as $pattern) {
    preg_match($pattern, '');
}
var_dump(preg_match('/./u', "\xff"), preg_last_error_msg(), preg_match('/./u', 'é', $m, 0, 1), preg_last_error());
--EXPECTF--
Warning: preg_match(): Delimiter must not be alphanumeric, backslash, or NUL byte in %s on line %d

Warning: preg_match(): No ending delimiter '/' found in %s on line %d

Warning: preg_match(): No ending matching delimiter ')' found in %s on line %d

Warning: preg_match(): Unknown modifier 'k' in %s on line %d

Warning: preg_match(): Compilation failed: missing closing parenthesis at offset 1 in %s on line %d
bool(false)
string(56) "Malformed UTF-8 characters, possibly incorrectly encoded"
bool(false)
int(5)
