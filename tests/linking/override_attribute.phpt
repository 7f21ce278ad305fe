--TEST--
#[Override] needs a visible method to override
--FILE--
<?php
class Base { private function hidden() {} function shown() {} }
class Derived extends Base { #[Override] function shown() {} #[Override] function hidden() {} }
--EXPECTF--
Fatal error: Derived::hidden() has #[\Override] attribute, but no matching parent method exists in %s on line 3
