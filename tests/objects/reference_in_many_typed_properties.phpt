--TEST--
A reference keeps a type until the last property lets go of it
--FILE--
<?php
final class Number { public int $value = 0; }
final class Scalar { public int|string $value = 0; }
$shared = 1;
foreach ([Number::class, Scalar::class, Number::class, Scalar::class, Number::class] as $class) {
    $holders[] = $holder = new $class();
    $holder->value = &$shared;
}
unset($holder);
foreach ([0, 2, 4, 3, 1] as $index) {
    unset($holders[$index]);
    try {
        $shared = [];
        echo "free\n";
    } catch (TypeError $error) {
        echo preg_replace('/ property \w+::\$value.*/', '', $error->getMessage()), "\n";
    }
}
--EXPECT--
Cannot assign array to reference held by
Cannot assign array to reference held by
Cannot assign array to reference held by
Cannot assign array to reference held by
free
