<?php
// Laravel's database queue and Eloquent, from Debian's php-illuminate-queue and php-illuminate-database.
//
//   laravel.php sqlite|pgsql|mysql DATABASE fill|work|both [JOBS]
//
// DB_PORT, DB_USER and DB_PASSWORD name a server on 127.0.0.1. Each job writes one row, so running `work` again after
// killing it shows whether any was lost.

use Illuminate\Database\Capsule\Manager as Capsule;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Queue\DatabaseQueue;

error_reporting(E_ALL & ~E_DEPRECATED);
require 'Illuminate/Database/autoload.php';
require 'Illuminate/Queue/autoload.php';

final class Invoice extends Model
{
    protected $guarded = [];
}

final class WriteInvoice
{
    public function fire($job, array $order): void
    {
        Invoice::firstOrCreate(['number' => $order['number']], ['cents' => $order['cents']]);
        $job->delete();
    }
}

[, $driver, $database, $command, $jobs] = $argv + [4 => 100_000];
$capsule = new Capsule;
$server = ['host' => '127.0.0.1', 'port' => getenv('DB_PORT'), 'username' => getenv('DB_USER'), 'password' => getenv('DB_PASSWORD')];
$capsule->addConnection(['driver' => $driver, 'database' => $database] + $server);
$capsule->bootEloquent();
$connection = $capsule->getConnection();
$queue = new DatabaseQueue($connection, 'jobs', retryAfter: 2);
$queue->setContainer($capsule->getContainer());
if ($driver === 'sqlite') {
    $connection->unprepared('PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF');
}

$start = hrtime(true);
if ($command !== 'work') {
    $schema = $connection->getSchemaBuilder();
    array_map($schema->dropIfExists(...), ['jobs', 'invoices']);
    $schema->create('jobs', function ($table) {
        $table->bigIncrements('id');
        $table->string('queue')->index();
        $table->text('payload');
        $table->integer('attempts');
        $table->integer('reserved_at')->nullable();
        $table->integer('available_at');
        $table->integer('created_at');
    });
    $schema->create('invoices', function ($table) {
        $table->id();
        $table->integer('number')->unique();
        $table->integer('cents');
        $table->timestamps();
    });
    $connection->transaction(function () use ($queue, $jobs) {
        for ($number = 1; $number <= $jobs; $number++) {
            $queue->push(WriteInvoice::class, ['number' => $number, 'cents' => $number % 500]);
        }
    });
    // Without statistics, PostgreSQL sorts the whole table to find each next job.
    if ($driver === 'pgsql') {
        $connection->unprepared('ANALYZE jobs');
    }
}
if ($command !== 'fill') {
    [$done, $memory] = [0, []];
    // A job that a killed worker had reserved comes back after two seconds.
    while (($job = $queue->pop()) || $queue->size() > 0) {
        $job ? $job->fire() : usleep(100_000);
        if ($job && ++$done % intdiv($jobs, 10) === 0) {
            $memory[] = memory_get_usage() >> 10;
        }
    }
    printf("%d jobs, %d invoices, %.1f s; KB in use: %s\n", $done, Invoice::count(), (hrtime(true) - $start) / 1e9, implode(' ', $memory));
}
