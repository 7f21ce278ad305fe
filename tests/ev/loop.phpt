--TEST--
Timers fire in order, streams and signals wake the loop, and a dropped watcher stops
--FILE--
<?php
$loop = new EvLoop;
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
$late = $loop->timer(0.02, 0, fn() => fwrite($near, 'ab'));
$early = $loop->timer(0.001, 0, fn() => print "early\n");
$loop->timer(0, 0, fn() => print "dropped\n");
$reader = $loop->io($far, Ev::READ, function (EvIo $watcher, int $events) use ($far) {
    echo $byte = stream_socket_recvfrom($far, 1), " $events\n";
    if ($byte == 'b') {
        $watcher->stop();
        posix_kill(getmypid(), SIGUSR2);
    }
});
$signal = $loop->signal(SIGUSR2, function (EvSignal $watcher) {
    echo "signal\n";
    $watcher->stop();
});
$loop->run();
var_dump($late->is_active);
--EXPECT--
early
a 1
b 1
signal
bool(false)
