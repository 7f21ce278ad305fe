<?php
// HTML5-PHP and Symfony DomCrawler: parse pages, query them and write them out (DOM, XPath).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Masterminds/HTML5/autoload.php';
require_once 'Symfony/Component/DomCrawler/autoload.php';
require_once 'Symfony/Component/CssSelector/autoload.php';

use Masterminds\HTML5;
use Symfony\Component\DomCrawler\Crawler;

$size = (int) ($argv[1] ?? 100);

$parser = new HTML5();
$checksum = 0;
for ($page = 0; $page < $size; $page++) {
    $html = '';
    for ($row = 0; $row < 30; $row++) {
        $html .= "<div class='row r$row'><h2>Notes &amp; $page</h2><p>Some <b>bold <i>text</b> and <a href='/$row?page=$page'>a link</a>"
            . "<ul><li>one<li>two &copy; $row</ul><table><tr><td>$row<td>é</table></div>\n";
    }
    $crawler = new Crawler($html, 'http://example.com/');
    $links = $crawler->filter('div.row > p a')->each(fn(Crawler $link): string => $link->link()->getUri() . $link->text());
    $checksum = crc32($checksum . $parser->saveHTML($parser->loadHTML($html)) . implode(',', $links));
}
echo $checksum, "\n";
