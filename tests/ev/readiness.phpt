--TEST--
A stream is reported for as long as it is ready, however its watchers start and stop
--FILE--
<?php
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
array_map(fn ($end) => stream_set_blocking($end, false) && stream_set_read_buffer($end, 0), [$near, $far]);
$turn = function () { Ev::run(Ev::RUN_NOWAIT); echo '.'; };
$reader = new EvIo($near, Ev::READ, fn () => print(fread($near, 1)));
$turn();
fwrite($far, 'ab');
array_map($turn, [1, 2, 3]);
$reader->stop();
fwrite($far, 'c');
$turn();
$reader->start();
array_map($turn, [1, 2]);
$writer = new EvIo($near, Ev::WRITE, fn () => print('w'));
$turn();
while (fwrite($near, str_repeat('x', 65536)));
array_map($turn, [1, 2]);
stream_get_contents($far);
array_map($turn, [1, 2]);
--EXPECT--
.a.b...c..w...w.w.
