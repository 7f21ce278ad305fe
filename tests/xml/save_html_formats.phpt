--TEST--
saveHTML breaks lines around blocks if formatOutput is on
--FILE--
<?php
$document = new DOMDocument();
$document->loadHTML('<html><head><title>T</title><meta name="a"></head><body><div><p><b>a</b><i>b</i></p>t<hr></div>'
    . '<ul><li>1</li><li></li></ul><span><br><br></span></body></html>', LIBXML_HTML_NODEFDTD);
echo $document->saveHTML();
$document->formatOutput = true;
echo $document->saveHTML(), $document->saveHTML($document->getElementsByTagName('div')[0]);
--EXPECT--
<html><head><title>T</title><meta name="a"></head><body><div><p><b>a</b><i>b</i></p>t<hr></div><ul><li>1</li><li></li></ul><span><br><br></span></body></html>
<html>
<head>
<title>T</title>
<meta name="a">
</head>
<body>
<div>
<p><b>a</b><i>b</i></p>t<hr>
</div>
<ul>
<li>1</li>
<li></li>
</ul>
<span><br><br></span>
</body>
</html>
<div>
<p><b>a</b><i>b</i></p>t<hr>
</div>
