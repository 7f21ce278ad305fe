<?php
// $discount and Shop\price() come from the Rust program.

return function (array $order) use ($discount): int {
    $cents = 0;
    foreach ($order as $product => $count) {
        $cents += $count * Shop\price($product);
    }
    return (int) round($cents * (1 - $discount));
};
