--TEST--
A cycle of dynamic properties is found below any number of other objects
--FILE--
<?php
function lasso(int $length): object {
    $node = new stdClass;
    for ($node->next = $node; $length--;) $node = (object) ['next' => $node];
    return $node;
}
foreach ([0, 5, 100] as $length) {
    try {
        lasso($length) == lasso($length);
    } catch (Error $error) {
        echo $error->getMessage(), "\n";
    }
}
--EXPECT--
Nesting level too deep - recursive dependency?
Nesting level too deep - recursive dependency?
Nesting level too deep - recursive dependency?
