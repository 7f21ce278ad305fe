--TEST--
Reading, writing and seeking share one position
--FILE--
<?php
$stream = fopen('php://memory', 'w+');
fwrite($stream, "one\ntwo\n");
fputcsv($stream, ['a b', "x\ny", 3], escape: '');
rewind($stream);
echo json_encode([fgets($stream), ftell($stream), fwrite($stream, 'T'), fread($stream, 3), fgetcsv($stream, escape: ''), feof($stream), fgetc($stream), feof($stream)]), "\n";
ftruncate($stream, 7);
echo stream_get_contents($stream, offset: 0), "\n";
fclose($stream);
try { fread($stream, 1); } catch (TypeError $e) { echo $e->getMessage(), "\n"; }
echo 'a';
fwrite(STDOUT, 'b');
file_put_contents('php://output', file_get_contents('data:text/plain;base64,Yw=='));
--EXPECT--
["one\n",4,1,"wo\n",["a b","x\ny","3"],false,false,true]
one
Two
fread(): Argument #1 ($stream) must be an open stream resource
abc
