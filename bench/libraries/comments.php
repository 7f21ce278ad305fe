<?php
// phpDocumentor: reads doc comments, resolves the types in their tags and writes them out again.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'phpDocumentor/Reflection/DocBlock/autoload.php';

use phpDocumentor\Reflection\{DocBlock\Serializer, DocBlockFactory, Types\Context};

$size = (int) ($argv[1] ?? 6000);

$factory = DocBlockFactory::createInstance();
$serializer = new Serializer();
$context = new Context('Shop\Billing', ['Money' => 'Shop\Values\Money', 'Clock' => 'Psr\Clock\ClockInterface']);
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $block = $factory->create(<<<COMMENT
        /**
         * Totals invoice $n.
         *
         * Rounds each line first, as {@see Money::round()} does.
         *
         * @param array<int, Line$n|null> \$lines  The lines, in order
         * @param ?Clock \$clock
         * @param string|int ...\$codes Any discounts
         * @return Money[]
         * @throws \\RangeException If the total is negative
         * @deprecated 2.$n Use the ledger
         */
        COMMENT, $context);
    $checksum = crc32($checksum . $serializer->getDocComment($block) . $block->getTagsByName('param')[0]->getType());
}
echo $checksum, "\n";
