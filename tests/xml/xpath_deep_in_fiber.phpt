--TEST--
A deep XPath expression runs in a fiber
--FILE--
<?php
$document = new DOMDocument();
$document->loadXML('<a/>');
new Fiber(function () use ($document) {
    $xpath = new DOMXPath($document);
    var_dump($xpath->evaluate(str_repeat('1 + (', 400) . '1' . str_repeat(')', 400)));
    var_dump($xpath->evaluate(str_repeat('1 + ', 2000) . '1'));
})->start();
--EXPECT--
float(401)
float(2001)
