--TEST--
XMLReader tells an empty element from one with an end tag
--FILE--
<?php
$reader = XMLReader::XML('<a><b/><c k="v"></c>text</a>');
while ($reader->read()) {
    echo $reader->depth, ' ', $reader->nodeType, ' ', $reader->name, ' ', json_encode($reader->isEmptyElement), "\n";
}
--EXPECT--
0 1 a false
1 1 b true
1 1 c false
1 15 c false
1 3 #text false
0 15 a false
