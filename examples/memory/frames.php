<?php
// Each call pushes a frame, with its own variables.

function total(int $price, int $quantity): int
{
    $net = $price * $quantity;
    return $net + tax($net);
}

function tax(int $net): int
{
    $rate = 20;
    // A stack trace lists the frames, innermost first.
    foreach (debug_backtrace() as $frame) {
        echo "$frame[function]() from line $frame[line]\n";
    }
    return intdiv($net * $rate, 100);
}

$due = total(25, 4);
echo "due: $due\n";
