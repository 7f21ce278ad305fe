<?php
// Brick\Math: amortises loans in exact decimals, with the calculator that needs no extension (value objects, digit strings).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Brick/Math/autoload.php';

use Brick\Math\{BigDecimal, RoundingMode};
use Brick\Math\Internal\Calculator;

function interestPaid(BigDecimal $debt, BigDecimal $rate, int $months): BigDecimal
{
    $growth = $rate->plus(1)->power($months)->toScale(24, RoundingMode::HALF_EVEN);
    $payment = $debt->multipliedBy($rate)->multipliedBy($growth)->dividedBy($growth->minus(1), 2, RoundingMode::UP);
    $paid = BigDecimal::zero();
    while ($debt->isPositive()) {
        $interest = $debt->multipliedBy($rate)->toScale(2, RoundingMode::HALF_EVEN);
        [$debt, $paid] = [$debt->plus($interest)->minus($payment), $paid->plus($interest)];
    }
    return $paid;
}

$size = (int) ($argv[1] ?? 1_000);

Calculator::set(new Calculator\NativeCalculator());
$total = BigDecimal::zero();
for ($loan = 0; $loan < $size; $loan++) {
    $rate = BigDecimal::of(150 + $loan % 400)->dividedBy(120_000, 8, RoundingMode::HALF_UP);
    $total = $total->plus(interestPaid(BigDecimal::of(5_000 + $loan * 17 . '.50'), $rate, 12 * (1 + $loan % 6)));
}
echo $total, "\n";
