--TEST--
The event parser calls handlers in document order
--FILE--
<?php
$parser = xml_parser_create();
xml_set_element_handler($parser, function ($p, $name, $attributes) { echo "<$name", json_encode($attributes); }, function ($p, $name) { echo "/$name"; });
xml_set_character_data_handler($parser, function ($p, $text) { echo $text; });
var_dump(xml_parse($parser, '<a k="v"><b>', false) + xml_parse($parser, 'x</b></a>', true));
--EXPECT--
<A{"K":"v"}<B[]x/B/Aint(2)
