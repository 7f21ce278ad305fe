<?php
// Symfony Routing: compiles the routes of a site, generates URLs and matches them.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Symfony/Component/Routing/autoload.php';

use Symfony\Component\Routing\{RequestContext, Route, RouteCollection};
use Symfony\Component\Routing\Generator\UrlGenerator;
use Symfony\Component\Routing\Matcher\{CompiledUrlMatcher, Dumper\CompiledUrlMatcherDumper};

$size = (int) ($argv[1] ?? 150);

$context = new RequestContext();
$checksum = 0;
for ($site = 0; $site < $size; $site++) {
    $routes = new RouteCollection();
    for ($n = 0; $n < 120; $n++) {
        $section = ['shop', 'blog', 'api/v2', 'account'][$n % 4];
        $routes->add("r$n", new Route("/$section/part$n/{id}/{slug}", ['slug' => 'index', 'site' => $site], ['id' => '\d+']));
    }
    $matcher = new CompiledUrlMatcher(new CompiledUrlMatcherDumper($routes)->getCompiledRoutes(), $context);
    $generator = new UrlGenerator($routes, $context);
    for ($n = 0; $n < 1_000; $n++) {
        $path = $generator->generate('r' . $n * 7 % 120, ['id' => $n, 'slug' => $n % 5 ? "page $n" : 'index']);
        $checksum = crc32($checksum . $path . implode(',', $matcher->match($path)));
    }
}
echo $checksum, "\n";
