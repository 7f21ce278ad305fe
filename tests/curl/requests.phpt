--TEST--
Requests with bodies, forms, redirects, cookies and encodings
--FILE--
<?php
require __DIR__ . '/server.inc';
$file = tmpfile();
fwrite($file, 'on disk');
$chunks = ['a', 'bc', ''];
foreach ([
    ['/get', [CURLOPT_HTTPHEADER => ['X-One: 1', 'X-Two: 2'], CURLOPT_USERAGENT => 'me', CURLOPT_USERPWD => 'a:b']],
    ['/post', [CURLOPT_POSTFIELDS => 'a=1&b=2']],
    ['/form', [CURLOPT_POSTFIELDS => ['n' => 1, 'f' => new CURLFile(stream_get_meta_data($file)['uri'], 'text/x', 'a.txt'), 's' => new CURLStringFile('text', 'b.bin')]]],
    ['/put', [CURLOPT_UPLOAD => true, CURLOPT_INFILE => fopen('data:,from a stream', 'r'), CURLOPT_INFILESIZE => 13]],
    ['/patch', [CURLOPT_UPLOAD => true, CURLOPT_CUSTOMREQUEST => 'PATCH', CURLOPT_READFUNCTION => function () use (&$chunks) { return array_shift($chunks); }]],
    ['/moved', [CURLOPT_FOLLOWLOCATION => true, CURLOPT_COOKIEFILE => '']],
    ['/zipped', [CURLOPT_ENCODING => '']],
    ['/missing', [CURLOPT_FAILONERROR => true]],
] as [$path, $options]) {
    $handle = request($path, $options);
    var_dump(curl_exec($handle));
    $info = curl_getinfo($handle);
    echo "$info[http_code] $info[redirect_count] $info[content_type] ", curl_errno($handle), ' ', curl_error($handle), "\n";
}
$copy = clone request('/copy', [CURLOPT_POSTFIELDS => strrev('ydob'), CURLOPT_HTTPHEADER => ['X-Kept: 1'], CURLOPT_PRIVATE => [1], CURLINFO_HEADER_OUT => true]);
var_dump(curl_exec($copy), curl_getinfo($copy, CURLINFO_PRIVATE), strtok(curl_getinfo($copy, CURLINFO_HEADER_OUT), "\r"));
curl_reset($copy);
curl_setopt_array($copy, [CURLOPT_URL => "$base/echoed", CURLOPT_PROXY => '']);
var_dump(curl_exec($copy));
--EXPECT--
string(82) "GET /get {"authorization":"Basic YTpi","user-agent":"me","x-one":"1","x-two":"2"} "
200 0 text/plain 0 
string(71) "POST /post {"content-type":"application/x-www-form-urlencoded"} a=1&b=2"
200 0 text/plain 0 
string(344) "POST /form {"content-type":"multipart/form-data; boundary=BOUNDARY"} BOUNDARY|Content-Disposition: form-data; name="n"||1|BOUNDARY|Content-Disposition: form-data; name="f"; filename="a.txt"|Content-Type: text/x||on disk|BOUNDARY|Content-Disposition: form-data; name="s"; filename="b.bin"|Content-Type: application/octet-stream||text|BOUNDARY--|"
200 0 text/plain 0 
string(25) "PUT /put [] from a stream"
200 0 text/plain 0 
string(48) "PATCH /patch {"transfer-encoding":"chunked"} abc"
200 0 text/plain 0 
string(29) "GET /new {"cookie":"seen=1"} "
200 1 text/plain 0 
string(8) "unzipped"
200 0 text/plain 0 
bool(false)
404 0 text/plain 22 The requested URL returned error: 404
string(81) "POST /copy {"x-kept":"1","content-type":"application/x-www-form-urlencoded"} body"
array(1) {
  [0]=>
  int(1)
}
string(19) "POST /copy HTTP/1.1"
GET /echoed [] bool(true)
