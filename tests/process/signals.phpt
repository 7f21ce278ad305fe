--TEST--
Signals wait for dispatch, or interrupt a loop; a child's status comes back
--FILE--
<?php
pcntl_signal(SIGUSR1, function ($signal) use (&$seen) { $seen = $signal; });
posix_kill(getmypid(), SIGUSR1);
var_dump($seen, pcntl_signal_dispatch(), $seen === SIGUSR1);
$seen = null;
pcntl_async_signals(true);
if (!$child = pcntl_fork()) {
    for ($sum = $i = 0; $i < 20000; $i++) $sum += $i;
    posix_kill(posix_getppid(), SIGUSR1);
    exit($sum % 251);
}
while (!$seen);
pcntl_waitpid($child, $status);
var_dump(pcntl_wexitstatus($status));
--EXPECT--
NULL
bool(true)
bool(true)
int(228)
