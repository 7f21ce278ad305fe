<?php
// Doctrine Annotations: parses doc comments into annotation objects.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Doctrine/Common/Annotations/autoload.php';

use Doctrine\Common\Annotations\DocParser;

/** @Annotation */
final class Route
{
    public string $path = '';
    public array $methods = [];
    public array $limits = [];
}

/** @Annotation */
final class Limit
{
    public const HOUR = 3600;

    public int $calls = 0;
    public int $seconds = 60;
    public bool $strict = false;
}

$size = (int) ($argv[1] ?? 15_000);

$parser = new DocParser();
$parser->setIgnoredAnnotationNames(['param' => true, 'return' => true]);
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $found = $parser->parse(<<<COMMENT
        /**
         * Shows order $n.
         *
         * @Route(path="/orders/$n", methods={"GET", "HEAD"}, limits={
         *     "guest": @Limit(calls=$n, strict=true),
         *     "member": @Limit(calls=500, seconds=Limit::HOUR)
         * })
         * @param int \$id
         * @return Response
         */
        COMMENT);
    $checksum = crc32($checksum . json_encode($found));
}
echo $checksum, "\n";
