<?php
// Guzzle: promises that carry PSR-7 requests and responses (closures, clones, streams).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'GuzzleHttp/Promise/autoload.php';
require_once 'GuzzleHttp/Psr7/autoload.php';

use GuzzleHttp\Promise\Promise;
use GuzzleHttp\Psr7\{Message, Query, Request, Response};

$size = (int) ($argv[1] ?? 40_000);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $sent = new Promise();
    $answered = $sent
        ->then(fn(Request $request): Request => $request->withHeader('X-Id', "$n"))
        ->then(fn(Request $request): Request => $request->withUri($request->getUri()->withQuery(Query::build(['n' => $n, 'a b' => 'c']))))
        ->then(fn(Request $request): Response => new Response(200, ['Content-Type' => 'text/plain'], Message::toString($request)));
    $sent->resolve(new Request('GET', "https://example.com/items/$n", ['Accept' => '*/*']));
    $checksum = crc32($checksum . $answered->wait()->getBody());
}
echo $checksum, "\n";
