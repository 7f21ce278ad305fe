<?php
// JSON Lint: parses manifests with a generated lexer and LALR parser, and explains broken ones (tables, regexes).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Seld/JsonLint/autoload.php';

use Seld\JsonLint\{JsonParser, ParsingException};

function manifest(int $id): string
{
    $requirements = [];
    for ($n = $id; $n < $id + 5 + $id % 9; $n++) {
        $requirements["maker$n/part"] = '^' . $n % 7 . '.' . $n % 13;
    }
    return json_encode([
        'name' => "maker$id/tool",
        'description' => "The \"tool\" número $id",
        'require' => $requirements,
        'sizes' => [$id, $id / 16, -$id, null, $id % 2 === 0],
        'autoload' => ['psr-4' => ["Maker$id\\" => ['src/', 'lib/']], 'files' => []],
    ], JSON_PRETTY_PRINT);
}

$size = (int) ($argv[1] ?? 4_000);

$parser = new JsonParser();
$checksum = 0;
for ($id = 0; $id < $size; $id++) {
    $text = $id % 10 ? manifest($id) : str_replace('"lib/"', '"lib/",', manifest($id));
    try {
        $result = json_encode($parser->parse($text, JsonParser::DETECT_KEY_CONFLICTS));
    } catch (ParsingException $fault) {
        $result = $fault->getMessage();
    }
    $checksum = crc32($checksum . $result);
}
echo $checksum, "\n";
