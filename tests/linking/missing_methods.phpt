--TEST--
At most three missing methods are listed
--FILE--
<?php
interface Wide { public $size { get; } function a(); function b(); function c(); }
class Narrow implements Wide {}
--EXPECTF--
Fatal error: Class Narrow contains 4 abstract methods and must therefore be declared abstract or implement the remaining methods (Wide::a, Wide::b, Wide::c, ...) in %s on line 3
