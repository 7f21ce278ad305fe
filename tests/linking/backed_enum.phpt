--TEST--
Backed enums find cases by value, and refuse duplicates
--FILE--
<?php
enum Level: int { case Low = 1; case High = 2; }
var_dump(Level::from('2'), Level::tryFrom(3), count(Level::cases()));
enum Twice: string { case A = 'x'; case B = 'x'; }
foreach ([fn() => Level::from(3), fn() => Level::from('high'), fn() => Twice::A] as $attempt) {
    try { $attempt(); } catch (Error $error) { echo $error->getMessage(), "\n"; }
}
--EXPECT--
enum(Level::High)
NULL
int(2)
3 is not a valid backing value for enum Level
Level::from(): Argument #1 ($value) must be of type int, string given
Duplicate value in enum Twice for cases A and B
