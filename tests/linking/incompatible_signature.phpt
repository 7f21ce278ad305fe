--TEST--
An incompatible override is shown with both signatures
--FILE--
<?php
class Store { function put(string $key, ?self $next = null, $note = 'a rather long note', &...$rest): static {} }
class Cache extends Store { function put(int $key = PHP_INT_MAX, array $tags = [1]) {} }
--EXPECTF--
Fatal error: Declaration of Cache::put(int $key = PHP_INT_MAX, array $tags = [...]) must be compatible with Store::put(string $key, ?Store $next = null, $note = 'a rather l...', &...$rest): static in %s on line 3
