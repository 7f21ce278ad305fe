--TEST--
Each variable of sscanf needs one field, and its strings end at a NUL
--FILE--
<?php
foreach (['%3$s', '%2$s', '%s%s%s%-', '%2$s %1$s'] as $format) {
    try {
        echo sscanf('a b', $format, $first, $second), " $first$second\n";
    } catch (ValueError $error) {
        echo $error->getMessage(), "\n";
    }
}
echo json_encode([sscanf("ab\0c d", '%s %s'), sscanf('1 2', "%d\0%d")]), "\n";
--EXPECT--
"%n$" argument index out of range
Variable is not assigned by any conversion specifiers
Different numbers of variable names and field specifiers
2 ba
[["ab",null],[1]]
