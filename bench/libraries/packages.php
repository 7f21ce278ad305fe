<?php
// Composer's semver: parses version constraints, and matches, sorts and intersects them (regexes, comparisons, intervals).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Composer/Semver/autoload.php';

use Composer\Semver\{Intervals, Semver, VersionParser};

function version(int $n): string
{
    return $n % 5 . '.' . $n * 7 % 12 . '.' . $n * 3 % 20 . ['', '', '', '-beta2', '-RC1'][$n % 11 % 5];
}

function constraint(int $n): string
{
    [$major, $minor] = [$n % 4, $n % 9];
    return ["^$major.$minor", "~$major.$minor.3 || ^4.0", ">=$major.$minor <4.$minor", "$major.*", "$major.1 - 4.$minor"][$n % 5];
}

$size = (int) ($argv[1] ?? 4_000);

$parser = new VersionParser();
$checksum = 0;
for ($package = 0; $package < $size; $package++) {
    $versions = array_map(version(...), range($package, $package + 24));
    $matching = Semver::rsort(Semver::satisfiedBy($versions, constraint($package)));
    $both = Intervals::compactConstraint($parser->parseConstraints(constraint($package) . ', !=' . version($package)));
    $overlaps = Intervals::haveIntersections($both, $parser->parseConstraints(constraint($package * 3 + 1)));
    $checksum = crc32($checksum . implode(' ', $matching) . $both . $overlaps);
}
echo $checksum, "\n";
