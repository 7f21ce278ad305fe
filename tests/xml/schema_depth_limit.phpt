--TEST--
A tree that is too deep to validate is refused by name
--FILE--
<?php
$document = new DOMDocument();
$schema = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="r"/></schema>';
for ($depth = 0, $node = $document; $depth < 2048; $depth++) {
    $node = $node->appendChild($document->createElement('r'));
}
var_dump($document->schemaValidateSource($schema));
$node->appendChild($document->createElement('r'));
var_dump($document->schemaValidateSource($schema));
--EXPECTF--
bool(true)

Warning: DOMDocument::schemaValidateSource(): Excessive depth in document: 2048 in %s on line %d
bool(false)
