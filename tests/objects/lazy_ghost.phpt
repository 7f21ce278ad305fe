--TEST--
A ghost initialises itself on first use, and again after a failure
--FILE--
<?php
class User { public int $id; public string $name = 'none'; }
$class = new ReflectionClass(User::class);
$tries = 0;
$user = $class->newLazyGhost(function (User $user) use (&$tries) {
    $user->name = 'Ada';
    if (++$tries < 2) throw new Exception('not yet');
});
$class->getProperty('id')->setRawValueWithoutLazyInitialization($user, 7);
echo $user->id, "\n";
try { $user->name; } catch (Exception $exception) { echo $exception->getMessage(), "\n"; }
var_dump($class->isUninitializedLazyObject($user), (array) $user, $user->name, $class->isUninitializedLazyObject($user));
--EXPECT--
7
not yet
bool(true)
array(1) {
  ["id"]=>
  int(7)
}
string(3) "Ada"
bool(false)
