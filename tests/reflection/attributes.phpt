--TEST--
Attributes are checked when they are instantiated
--FILE--
<?php
#[Attribute(Attribute::TARGET_FUNCTION)]
class Route { function __construct(public $path, public $method = 'GET') {} }
#[Route('/', method: 'POST')]
function handler() {}
#[Route('/')]
class Misplaced {}
print_r(new ReflectionFunction('handler')->getAttributes()[0]->newInstance());
try {
    new ReflectionClass('Misplaced')->getAttributes(Route::class)[0]->newInstance();
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
Route Object
(
    [path] => /
    [method] => POST
)
Attribute "Route" cannot target class (allowed targets: function)
