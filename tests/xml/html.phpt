--TEST--
HTML may omit end tags, and is saved in its encoding
--FILE--
<?php
$document = new DOMDocument;
$document->loadHTML('<meta charset="utf-8"><ul><li>é<li><input checked></ul><p>open');
echo $document->saveHTML();
$made = new DOMDocument;
$made->append($made->createElement('p', 'é'));
echo $made->saveHTML();
--EXPECT--
<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.0 Transitional//EN" "http://www.w3.org/TR/REC-html40/loose.dtd">
<html><head><meta charset="utf-8"></head><body><ul><li>é</li><li><input checked></li></ul><p>open</p></body></html>
<p>&eacute;</p>
