<?php
// A worker that leaks: leak.php [jobs] [snapshot]

namespace Shop;

final class Events
{
    public static array $listeners = [];
}

final class Order
{
    public string $invoice;

    function __construct(public int $id)
    {
        $this->invoice = str_pad("No. $id", 300, '.');
        // It holds $this, and is never removed.
        Events::$listeners['paid'][] = fn () => $this;
    }
}

$jobs = (int) ($argv[1] ?? 3);
// These are large, but they do not grow.
$prices = range(1, 10 * $jobs);
$recent = [];

for ($id = 1; $id <= $jobs; $id++) {
    $order = new Order($id);
    $recent[$id % 100] = "order $order->id is done";
    if (isset($argv[2]) && $id % intdiv($jobs, 2) === 0) {
        \Hathi\snapshot("$argv[2]-$id.heapsnapshot");
    }
}
echo "$jobs jobs done\n";
