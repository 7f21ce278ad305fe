--TEST--
XPath gives nodes and scalars
--FILE--
<?php
$document = new DOMDocument;
$document->loadXML('<a xmlns:n="urn:n"><n:b k="1">x</n:b><n:b k="2">y</n:b></a>');
$xpath = new DOMXPath($document);
$xpath->registerNamespace('p', 'urn:n');
var_dump($xpath->query('//p:b[@k=2]')[0]->textContent, $xpath->evaluate('sum(//@k)'), DOMXPath::quote('it\'s "so"'));
--EXPECT--
string(1) "y"
float(3)
string(22) "concat("it's ",'"so"')"
