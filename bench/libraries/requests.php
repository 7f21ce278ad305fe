<?php
// Symfony HttpFoundation: reads requests and prepares responses (headers, small maps).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Symfony/Component/HttpFoundation/autoload.php';

use Symfony\Component\HttpFoundation\{Cookie, JsonResponse, Request};

$size = (int) ($argv[1] ?? 25_000);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $request = Request::create("/items/list?page=$n", server: ['HTTP_ACCEPT' => 'text/html,application/json;q=0.9']);
    $response = new JsonResponse([$request->query->getInt('page'), $request->getAcceptableContentTypes(), $request->getPathInfo()]);
    $response->setMaxAge(60)->headers->setCookie(Cookie::create('visit', "$n"));
    $checksum = crc32($checksum . $response->prepare($request)->getContent());
}
echo $checksum, "\n";
