--TEST--
A point without digits cuts no text short
--FILE--
<?php
echo sprintf('%.x|%.s|%.f|%.0s|%.1s', 12, 'ab', 2.75, 'ab', 'ab'), "\n";
--EXPECT--
c|ab|3||a
