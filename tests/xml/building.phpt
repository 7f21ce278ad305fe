--TEST--
Building a document with namespaces, and saving it
--FILE--
<?php
$document = new DOMDocument('1.0', 'UTF-8');
$document->formatOutput = true;
$feed = $document->appendChild($document->createElementNS('urn:feed', 'feed'));
$entry = $feed->appendChild($document->createElementNS('urn:feed', 'entry'));
$entry->setAttributeNS('urn:meta', 'm:rank', '1 < 2');
$entry->append('café & ', $document->createCDATASection('<raw>'));
$entry->after($document->createComment('end'));
echo $document->saveXML();
try {
    $entry->appendChild($feed);
} catch (DOMException $e) {
    echo $e->getCode(), ' ', $e->getMessage(), "\n";
}
--EXPECT--
<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="urn:feed">
  <entry xmlns:m="urn:meta" m:rank="1 &lt; 2">café &amp; <![CDATA[<raw>]]></entry>
  <!--end-->
</feed>
3 Hierarchy Request Error
