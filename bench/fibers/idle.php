<?php
// Resident memory of a fiber suspended three calls deep, as a waiting connection is.
// The default count is below PHP's ceiling of about 32,000 fibers.
require __DIR__ . '/../measure.php';

function await(int $id): int { return $id + Fiber::suspend(); }
function read_request(int $id): int { return await($id) + 1; }
function serve(int $id): int { return read_request($id) * 2; }

$fibers = report_bytes_each((int) ($argv[1] ?? 30_000), function (int $count): array {
    $fibers = [];
    $serve = serve(...);
    for ($i = 0; $i < $count; $i++) {
        $fibers[] = $fiber = new Fiber($serve);
        $fiber->start($i);
    }
    return $fibers;
});
$sum = 0;
foreach ($fibers as $fiber) {
    $fiber->resume(1);
    $sum += $fiber->getReturn();
}
echo $sum, "\n";
