<?php
// Symfony Serializer: objects to JSON and back (Reflection, many exceptions).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Symfony/Component/Serializer/autoload.php';
require_once 'Symfony/Component/PropertyAccess/autoload.php';

use Symfony\Component\Serializer\{Encoder\JsonEncoder, NameConverter\CamelCaseToSnakeCaseNameConverter, Serializer};
use Symfony\Component\Serializer\Normalizer\{ArrayDenormalizer, ObjectNormalizer};

$size = (int) ($argv[1] ?? 3000);

final class Line
{
    public function __construct(private string $itemCode = '', public int $quantity = 0, public float $price = 0) {}

    public function getItemCode(): string
    {
        return $this->itemCode;
    }
}

$normalizers = [new ArrayDenormalizer(), new ObjectNormalizer(null, new CamelCaseToSnakeCaseNameConverter())];
$serializer = new Serializer($normalizers, [new JsonEncoder()]);
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $json = $serializer->serialize(array_map(fn(int $at): Line => new Line("c$at", $at + $n, $at * 1.5), range(1, 6)), 'json');
    $checksum = crc32($checksum . $json . $serializer->deserialize($json, 'Line[]', 'json')[2]->quantity);
}
echo $checksum, "\n";
