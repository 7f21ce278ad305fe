--TEST--
Callbacks can stop a transfer, throw, suspend, and hold their own handle
--FILE--
<?php
require __DIR__ . '/server.inc';
$handle = request('/a', [
    CURLOPT_WRITEFUNCTION => fn () => 0,
]);
curl_setopt($handle, CURLOPT_HEADERFUNCTION, function ($handle, $line) { echo trim(explode(':', $line)[0]), ';'; return strlen($line); });
var_dump(curl_exec($handle), curl_errno($handle));
$handle = request('/a', [CURLOPT_NOPROGRESS => false, CURLOPT_XFERINFOFUNCTION => fn () => 1]);
var_dump(curl_exec($handle), curl_errno($handle));
foreach ([fn () => throw new Exception('mine'), fn ($handle) => curl_reset($handle)] as $write) {
    try { curl_exec(request('/a', [CURLOPT_WRITEFUNCTION => $write])); } catch (Throwable $error) { echo $error->getMessage(), "\n"; }
}
$fiber = new Fiber(fn () => curl_exec(request('/a', [CURLOPT_WRITEFUNCTION => fn ($handle, $text) => Fiber::suspend($text)])));
$text = $fiber->start();
echo curl_exec(request('/meanwhile')), "\n";
$fiber->resume(strlen($text));
var_dump($text, $fiber->getReturn());
curl_exec(request('/file', [CURLOPT_FILE => $stream = fopen('php://temp', 'w+')]));
var_dump(stream_get_contents($stream, offset: 0));
$handle = request('/a');
curl_setopt($handle, CURLOPT_WRITEFUNCTION, fn () => $handle);
$weak = WeakReference::create($handle);
unset($handle);
gc_collect_cycles();
var_dump($weak->get());
--EXPECT--
HTTP/1.1 200 OK;Content-Type;Content-Length;Connection;;bool(false)
int(23)
bool(false)
int(42)
mine
curl_reset(): Attempt to reset cURL handle from a callback
GET /meanwhile [] 
string(10) "GET /a [] "
bool(true)
string(13) "GET /file [] "
NULL
