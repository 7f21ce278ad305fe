--TEST--
XPath calls PHP functions, and a parser takes its input a byte at a time
--FILE--
<?php
$document = new DOMDocument;
$document->loadXML($xml = '<!DOCTYPE r [<!ENTITY e "two">]><r><a n="1">one</a><a n="2">&e;</a></r>', LIBXML_NOENT);
$xpath = new DOMXPath($document);
$xpath->registerNamespace('php', 'http://php.net/xpath');
$xpath->registerPhpFunctions('strrev');
var_dump($xpath->evaluate('php:functionString("strrev", //a[@n = 2])'), $document->C14N());
$parser = xml_parser_create();
xml_set_element_handler($parser, fn($parser, $name, $attributes) => print $name . json_encode($attributes), fn() => print '/');
foreach (str_split($xml) as $byte) xml_parse($parser, $byte);
xml_parse($parser, '', true);
--EXPECT--
string(3) "owt"
string(39) "<r><a n="1">one</a><a n="2">two</a></r>"
R[]A{"N":"1"}/A{"N":"2"}//
