--TEST--
mb_convert_case() checks its encoding before its mode
--FILE--
<?php
foreach (['none', 'UTF-8'] as $encoding) {
    try {
        mb_convert_case('b', 255, $encoding);
    } catch (ValueError $error) {
        echo $error->getMessage(), "\n";
    }
}
--EXPECT--
mb_convert_case(): Argument #3 ($encoding) must be a valid encoding, "none" given
mb_convert_case(): Argument #2 ($mode) must be one of the MB_CASE_* constants
