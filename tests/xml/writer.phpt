--TEST--
XMLWriter indents and escapes
--FILE--
<?php
$writer = XMLWriter::toMemory();
$writer->setIndent(true);
$writer->startDocument('1.0', 'UTF-8');
$writer->startElement('a');
$writer->writeAttribute('k', '"v"');
$writer->writeElement('b', '1 < 2');
$writer->endDocument();
echo $writer->outputMemory();
--EXPECT--
<?xml version="1.0" encoding="UTF-8"?>
<a k="&quot;v&quot;">
 <b>1 &lt; 2</b>
</a>
