<?php
// Laravel's container and pipeline: builds services and calls through middleware (Reflection, closures).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Illuminate/Container/autoload.php';
require 'Illuminate/Pipeline/autoload.php';

use Illuminate\Container\Container;
use Illuminate\Pipeline\Pipeline;

interface Log {}
final class FileLog implements Log {}
final class Settings {}

final class Orders
{
    public function __construct(public Log $log, public Settings $settings) {}
}

final class Checkout
{
    public function __construct(public Orders $orders, public Log $log, public int $attempts = 3) {}

    public function pay(Orders $orders, int $amount): int
    {
        return $amount + $this->attempts;
    }
}

final class Surcharge
{
    public function __construct(public Settings $settings) {}

    public function handle(int $amount, Closure $next): int
    {
        return $next($amount + 1) * 2;
    }
}

$size = (int) ($argv[1] ?? 40_000);

$container = new Container();
$container->bind(Log::class, FileLog::class);
$container->singleton(Settings::class);
$total = 0;
for ($n = 0; $n < $size; $n++) {
    $total += $container->call([$container->make(Checkout::class), 'pay'], ['amount' => $n]);
    $total += new Pipeline($container)->send($n)->through([Surcharge::class, Surcharge::class])->then(fn(int $sum): int => $sum);
}
echo $total, "\n";
