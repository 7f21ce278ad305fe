--TEST--
Output buffers nest, and pass through their handlers
--FILE--
<?php
ob_start(fn($text) => strtoupper($text));
echo 'a';
ob_start();
echo 'b';
$inner = ob_get_clean();
echo ob_get_level(), $inner;
ob_end_flush();
ob_end_clean();
--EXPECTF--
A1B
Notice: ob_end_clean(): Failed to delete buffer. No buffer to delete in %s on line %d
