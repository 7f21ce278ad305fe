<?php
// JSON Schema: validates orders, some of them faulty, against a schema with references (stdClass trees, small objects).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'JsonSchema/autoload.php';

use JsonSchema\Validator;

const SCHEMA = <<<'JSON'
{
    "type": "object",
    "required": ["id", "state", "buyer", "lines"],
    "additionalProperties": false,
    "properties": {
        "id": {"type": "integer", "minimum": 1},
        "state": {"enum": ["open", "paid", "sent"]},
        "buyer": {"$ref": "#/definitions/party"},
        "lines": {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/line"}}
    },
    "definitions": {
        "party": {
            "type": "object",
            "properties": {"name": {"type": "string", "maxLength": 40}, "postcode": {"type": ["string", "null"], "pattern": "^[0-9]{5}$"}}
        },
        "line": {
            "type": "object",
            "required": ["article", "price"],
            "properties": {"article": {"type": "string"}, "price": {"oneOf": [{"type": "number", "minimum": 0}, {"enum": ["free"]}]}}
        }
    }
}
JSON;

function order(int $id): object
{
    $line = fn(int $n): object => (object) ['article' => "part-$n", 'price' => $n % 11 ? $n % 97 - 2.5 : 'free'];
    return (object) [
        'id' => $id,
        'state' => ['open', 'paid', 'sent', 'lost'][$id % 23 % 4],
        'buyer' => (object) ['name' => "Customer $id", 'postcode' => $id % 7 ? (string) (9_000 + $id * 37 % 90_000) : null],
        'lines' => array_map($line, range($id, $id + $id % 6)),
    ];
}

$size = (int) ($argv[1] ?? 7_000);

$schema = json_decode(SCHEMA);
$validator = new Validator();
$checksum = 0;
for ($id = 0; $id < $size; $id++) {
    $order = order($id);
    $validator->reset();
    $validator->validate($order, $schema);
    $checksum = crc32($checksum . json_encode($validator->getErrors()));
}
echo $checksum, "\n";
