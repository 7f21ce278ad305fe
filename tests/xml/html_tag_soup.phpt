--TEST--
loadHTML repairs a page as libxml2 does
--FILE--
<?php
libxml_use_internal_errors(true);
foreach ([
    ' text <b>x</b>', '<title>t</title> x', '<head></head><meta><p>', '<body a=1><body b=2>x<html>y</html>z',
    '<body>a</body>b</html><i>c', '<div><b>a</div>b</b>', '<b><div>a</b>b</div>c', '<table><tr><td>a<td><p>b<tr><th>c</table>',
    '<ul><li>a<li>b</ul><dl><dt>c<dd>d</dl>', '<div/>a<script/>b', '<?php x ?><p>a<![CDATA[b]]>', '<!--c--><!DOCTYPE HTML><p><!doctype x>',
    '<p a=1 A=2 xmlns="u" x:y id=i><x:z id=i>', "<a href='?a&copy=1'>&copy 1&#128;&notit;\r\n",
    '<textarea><b>&lt;</textarea><script>"<b>&lt;"</script><noscript><b>n</b></noscript>',
] as $html) {
    $document = new DOMDocument();
    $document->loadHTML($html, LIBXML_HTML_NODEFDTD);
    echo implode(array_map($document->saveXML(...), [...$document->childNodes])), "\n";
    foreach (libxml_get_errors() as $error) echo "    $error->code $error->message";
    libxml_clear_errors();
}
$document->loadHTML('<p>a</p> <ul> <li>b</ul>', LIBXML_HTML_NOIMPLIED | LIBXML_HTML_NODEFDTD | LIBXML_NOBLANKS);
echo $document->saveHTML();
$document->loadHTML(str_repeat('<b>', 300));
echo count($document->getElementsByTagName('b')), ' ', libxml_get_errors()[0]->message;
--EXPECT--
<html><body>text <b>x</b></body></html>
<html><head><title>t</title> </head><body>x</body></html>
<html><head/><meta/><body><p/></body></html>
<html><body a="1">xyz</body></html>
    800 htmlParseStartTag: misplaced <body> tag
    800 htmlParseStartTag: misplaced <html> tag
<html><body>a</body>b</html><html><i>c</i></html>
<html><body><div><b>a</b></div>b</body></html>
    76 Opening and ending tag mismatch: div and b
    76 Unexpected end tag : b
<html><body><b><div>ab</div>c</b></body></html>
    76 Opening and ending tag mismatch: b and div
<html><body><table><tr><td>a</td><td><p>b</p></td></tr><tr><th>c</th></tr></table></body></html>
<html><body><ul><li>a</li><li>b</li></ul><dl><dt>c</dt><dd>d</dd></dl></body></html>
<html><body><div/>a<script/>b</body></html>
<!--?php x ?--><html><body><p>a<!--[CDATA[b]]--></p></body></html>
<!DOCTYPE HTML><!--c--><html><body><p/></body></html>
<html><body><p a="1" xmlns="u" x:y="" id="i"><x:z id="i"/></p></body></html>
    513 ID i already defined
<html><body><a href="?a&amp;copy=1">© 1€¬it;
</a></body></html>
<html><body><textarea>&lt;b&gt;&lt;</textarea><script><![CDATA["<b>&lt;"]]></script><noscript><b>n</b></noscript></body></html>
<p>a</p><ul><li>b</li></ul>
254 Excessive depth in document: 256, use XML_PARSE_HUGE option
