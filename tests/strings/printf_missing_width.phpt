--TEST--
A missing width or precision ends its conversion
--FILE--
<?php
foreach (['%*d', '%.*f %s'] as $format) {
    try {
        sprintf($format);
    } catch (ArgumentCountError $error) {
        echo $error->getMessage(), "\n";
    }
}
--EXPECT--
2 arguments are required, 1 given
3 arguments are required, 1 given
