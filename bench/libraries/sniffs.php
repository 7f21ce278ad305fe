<?php
// PHP_CodeSniffer: checks some of its own files against PSR-12. Its tokens are records of many shapes, and its functions are long.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'PHP/CodeSniffer/autoload.php';

use PHP_CodeSniffer\{Config, Files\LocalFile, Ruleset, Util\Tokens};

const PHP_CODESNIFFER_VERBOSITY = 0;
const PHP_CODESNIFFER_CBF = false;

$size = (int) ($argv[1] ?? 4);

// Loading this class defines the constants of further tokens.
class_exists(Tokens::class);
$config = new Config(['--standard=PSR12']);
$ruleset = new Ruleset($config);
$checksum = 0;
for ($round = 0; $round < $size; $round++) {
    foreach (glob('/usr/share/php/PHP/CodeSniffer/src/Reports/*.php') as $path) {
        $file = new LocalFile($path, $ruleset, $config);
        $file->process();
        $checksum = crc32($checksum . json_encode($file->getErrors()));
    }
}
echo $checksum, "\n";
