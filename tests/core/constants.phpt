--TEST--
define copies its value, and constant finds class constants
--FILE--
<?php
$element = 1;
define('LIST_OF_ONE', [&$element]);
$element = 2;
class A { const B = 3; private const C = 4; }
echo json_encode([LIST_OF_ONE, constant('A::B'), defined('A::C'), get_defined_constants(true)['user']]), "\n";
define('LIST_OF_ONE', 0);
--EXPECTF--
[[1],3,false,{"LIST_OF_ONE":[1]}]

Warning: Constant LIST_OF_ONE already defined, this will be an error in PHP 9 in %s on line %d
