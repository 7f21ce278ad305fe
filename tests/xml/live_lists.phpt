--TEST--
Lists follow the tree, and a node has one object
--FILE--
<?php
$document = new DOMDocument;
$document->loadXML("<a>\n<b/>\n<b>x</b></a>");
$list = $document->getElementsByTagName('b');
var_dump($list->length, $list[0] === $list->item(0), $list[1]->getLineNo());
$removed = $list[1];
$removed->remove();
unset($document);
var_dump(count($list), $removed->textContent, $removed->parentNode, $removed->ownerDocument->documentElement->tagName);
--EXPECT--
int(2)
bool(true)
int(3)
int(1)
string(1) "x"
NULL
string(1) "a"
