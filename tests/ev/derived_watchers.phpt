--TEST--
Watchers of the wall clock, of children and of files
--FILE--
<?php
$times = [];
$periodic = new EvPeriodic(0, 0.02, null, function ($watcher, $events) use (&$times) {
    $times[] = $watcher->at();
    if (count($times) === 3) $watcher->stop();
});
$once = new EvPeriodic(microtime(true) - 1, 0, null, fn ($watcher, $events) => var_dump($events === Ev::PERIODIC, $watcher->is_active));
$own = new EvPeriodic(0, 0, fn ($watcher, $now) => $now + 0.01, function ($watcher) { echo "rescheduled\n"; $watcher->stop(); });
Ev::run();
var_dump(array_map(fn ($at) => abs($at * 50 - round($at * 50)) < 0.01, $times) === [true, true, true], $times[0] < $times[1]);

$start = fn (int $status, int $delay) => pcntl_fork() ?: exit(usleep($delay) ?? $status);
[$early, $late, $unwatched] = [$start(3, 0), $start(4, 150000), $start(5, 0)];
usleep(30000);
$report = function ($watcher) use (&$statuses) { $statuses[] = pcntl_wexitstatus($watcher->rstatus) * ($watcher->rpid === $watcher->pid); $watcher->stop(); };
$watchers = [new EvChild($early, false, $report), EvLoop::defaultLoop()->child($late, false, $report)];
Ev::run();
pcntl_waitpid($unwatched, $status);
sort($statuses);
echo implode(' ', [...$statuses, pcntl_wexitstatus($status)]), "\n";

$path = sys_get_temp_dir() . '/watched' . getmypid();
$file = new EvStat($path, 0, function ($watcher) use ($path) {
    echo json_encode([$watcher->prev()['size'] ?? null, $watcher->attr()['size'] ?? null]), "\n";
    $watcher->attr() ? unlink($path) : $watcher->stop();
});
file_put_contents($path, 'four');
Ev::run();
--EXPECT--
bool(true)
bool(false)
rescheduled
bool(true)
bool(true)
3 4 5
[null,4]
[4,null]
