<?php
// Symfony ExpressionLanguage: parses pricing rules, and evaluates each for many orders.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Symfony/Component/ExpressionLanguage/autoload.php';

use Symfony\Component\ExpressionLanguage\ExpressionLanguage;

final class Order
{
    public function __construct(public int $total, public string $country, public array $tags) {}

    public function weight(): float
    {
        return count($this->tags) * 0.75;
    }
}

$size = (int) ($argv[1] ?? 2_000);

$orders = array_map(fn(int $n): Order => new Order($n * 37 % 500, ['NO', 'IN', 'BR'][$n % 3], ['gift', "t$n"]), range(1, 150));
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $language = new ExpressionLanguage();
    $rule = $language->parse(
        "order.total > limit + $n % 90 and (order.country in ['NO', 'BR'] or order.tags[1] matches '/7$/')"
            . " ? order.country ~ ':' ~ (order.total * 0.9 - order.weight()) : (not (order.total % 2) ? 'even' : $n)",
        ['order', 'limit'],
    );
    foreach ($orders as $order) {
        $checksum = crc32($checksum . $language->evaluate($rule, ['order' => $order, 'limit' => 200]));
    }
}
echo $checksum, "\n";
