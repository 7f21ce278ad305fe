--TEST--
saveHTML writes URLs, quotes, attributes without values and void elements as libxml2 does
--FILE--
<?php
libxml_use_internal_errors(true);
$document = new DOMDocument();
$document->loadHTML('<meta charset="utf-8"><p hidden id="id" lang="" nowrap><a href=" /a b/é?x=1&amp;y=<" name="a b" title=\'"<\'>x<wbr>y</a></p>');
$paragraph = $document->getElementsByTagName('p')[0];
var_dump($paragraph->getAttribute('hidden'), $paragraph->getAttribute('nowrap'));
$paragraph->setAttributeNode($document->createAttribute('inert'));
$paragraph->appendChild($document->createElement('br'))->append('lost');
$paragraph->appendChild($document->createElement('xmp'))->append('<');
echo $document->saveHTML($paragraph->cloneNode(true));
--EXPECT--
string(0) ""
string(6) "nowrap"
<p hidden id="id" lang="" nowrap inert><a href=" /a%20b/%C3%A9?x=1&amp;y=<" name="a%20b" title="&quot;&lt;">x<wbr>y</a><br><xmp><</xmp></p>
