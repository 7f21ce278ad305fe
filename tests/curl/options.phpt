--TEST--
Bad options are refused
--FILE--
<?php
$handle = curl_init();
foreach ([
    fn () => curl_setopt($handle, 10010, 'a'),
    fn () => curl_setopt_array($handle, [60 => 1]),
    fn () => curl_setopt($handle, CURLOPT_URL, "a\0b"),
    fn () => curl_setopt($handle, CURLOPT_WRITEFUNCTION, 'absent'),
    fn () => curl_setopt($handle, CURLOPT_FILE, fopen(__FILE__, 'r')),
    fn () => curl_setopt($handle, CURLOPT_FILE, 1),
    fn () => curl_setopt($handle, CURLOPT_SAFE_UPLOAD, false),
    fn () => curl_setopt($handle, CURLOPT_HTTP_VERSION, 999),
    fn () => curl_setopt($handle, CURLOPT_DNS_SERVERS, '127.0.0.1'),
    fn () => curl_multi_setopt(curl_multi_init(), 20001, 1),
    fn () => curl_getinfo($handle, 0x400000 + 45),
    fn () => [curl_exec($handle), curl_errno($handle), curl_escape($handle, 'a b~')],
    fn () => new CurlHandle,
] as $attempt) {
    try { echo json_encode($attempt()), "\n"; } catch (Error $error) { echo $error->getMessage(), "\n"; }
}
--EXPECT--
curl_setopt(): Argument #2 ($option) is not a valid cURL option
curl_setopt_array(): Argument #2 ($options) must contain only valid cURL options
curl_setopt(): cURL option must not contain any null bytes
curl_setopt(): Argument #3 ($value) must be a valid callback for option CURLOPT_WRITEFUNCTION, function "absent" not found or invalid function name
curl_setopt(): The provided file handle must be writable
curl_setopt(): supplied argument is not a valid File-Handle resource
curl_setopt(): Disabling safe uploads is no longer supported
false
false
curl_multi_setopt(): Argument #2 ($option) is not a valid cURL multi option
false
[false,3,"a%20b~"]
Cannot directly construct CurlHandle, use curl_init() instead
