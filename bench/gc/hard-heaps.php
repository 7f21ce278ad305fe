<?php
// The longest pause beside a heap that is hard to scan or free in slices, while garbage dies old.
// Arguments: array, ring or fibers; and the heap's size.
require __DIR__ . '/../measure.php';

final class Node { public ?Node $next = null; }

function build(string $kind, int $size): array
{
    $kept = [];
    $first = $last = new Node();
    for ($i = 0; $i < $size; $i++) {
        match ($kind) {
            'array' => $kept[] = new Node(),
            'ring' => $last = $last->next = new Node(),
            'fibers' => ($kept[] = new Fiber(fn() => [new Node(), Fiber::suspend()]))->start(),
        };
    }
    $last->next = $first;
    return $kept;
}

/** The nanoseconds that this thread has spent waiting for a processor, which are no pause of its own. */
function time_off_processor(): int
{
    return (int) explode(' ', file_get_contents('/proc/thread-self/schedstat'))[1];
}

$kind = $argv[1] ?? 'ring';
$size = (int) ($argv[2] ?? ['array' => 10_000_000, 'ring' => 1_000_000, 'fibers' => 100_000][$kind]);
$kept = build($kind, $size);

$recent = array_fill(0, 100_000, null);
$longest = 0;
$waited = time_off_processor();
$before = hrtime(true);
for ($i = 0; $i < 6 * max($size, 1_000_000); $i++) {
    $node = $recent[$i % 100_000] = new Node();
    $node->next = $node;
    $now = hrtime(true);
    if ($now - $before > 200_000) {
        [$earlier, $waited] = [$waited, time_off_processor()];
        $longest = max($longest, $now - $before - ($waited - $earlier));
        $now = hrtime(true);
    }
    $before = $now;
}
report('longest_pause_ms', $longest / 1e6);
report('resident_mb', resident_bytes() / 1e6);
echo count($kept), "\n";
