--TEST--
Filters change what is read and written
--FILE--
<?php
class Doubler extends php_user_filter {
    function filter($in, $out, &$consumed, bool $closing): int {
        while ($bucket = stream_bucket_make_writeable($in)) {
            $consumed += $bucket->datalen;
            $bucket->data .= $bucket->data;
            stream_bucket_append($out, $bucket);
        }
        return PSFS_PASS_ON;
    }
}
stream_filter_register('double.*', 'Doubler');
$stream = fopen('php://output', 'w');
$doubler = stream_filter_append($stream, 'double.all');
stream_filter_append($stream, 'convert.base64-encode');
fwrite($stream, 'ab');
stream_filter_remove($doubler);
fwrite($stream, 'c');
fclose($stream);
echo "\n", file_get_contents('php://filter/read=string.toupper|string.rot13/resource=data:,hello'), "\n";
--EXPECT--
YWJhYmM=
URYYB
