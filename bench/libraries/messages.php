<?php
// Symfony Messenger: encodes, decodes and dispatches jobs (serialize, generators).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Symfony/Component/Messenger/autoload.php';

use Symfony\Component\Messenger\{Envelope, Handler\HandlersLocator, MessageBus, Transport\Serialization\PhpSerializer};
use Symfony\Component\Messenger\Middleware\{AddBusNameStampMiddleware, DispatchAfterCurrentBusMiddleware, HandleMessageMiddleware};
use Symfony\Component\Messenger\Stamp\{DelayStamp, HandledStamp};

$size = (int) ($argv[1] ?? 70_000);

final class Job
{
    public function __construct(public int $id, public array $details) {}
}

$handlers = new HandlersLocator([Job::class => [fn(Job $job): int => $job->id * 2]]);
$bus = new MessageBus([new AddBusNameStampMiddleware('jobs'), new DispatchAfterCurrentBusMiddleware(), new HandleMessageMiddleware($handlers)]);
$serializer = new PhpSerializer();
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $envelope = $serializer->decode($serializer->encode(new Envelope(new Job($n, ['name' => "job $n"]), [new DelayStamp(5)])));
    $checksum = crc32($checksum . $bus->dispatch($envelope)->last(HandledStamp::class)->getResult());
}
echo $checksum, "\n";
