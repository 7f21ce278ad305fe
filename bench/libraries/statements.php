<?php
// Doctrine's SqlFormatter: indents, highlights and compresses SQL.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Doctrine/SqlFormatter/autoload.php';

use Doctrine\SqlFormatter\{HtmlHighlighter, SqlFormatter};

$size = (int) ($argv[1] ?? 1500);

$formatter = new SqlFormatter(new HtmlHighlighter());
$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $sql = "SELECT o.id, o.total * 1.$n AS gross, COUNT(*) AS `lines`, CONCAT(c.name, ' #$n') FROM orders o -- report $n\n"
        . "LEFT JOIN customers c ON c.id = o.customer_id WHERE o.state IN ('paid', 'sent') AND o.id > $n "
        . "AND EXISTS (SELECT 1 FROM notes n WHERE n.order_id = o.id AND n.text LIKE '%late%') GROUP BY o.id ORDER BY gross DESC LIMIT 10, 20";
    $checksum = crc32($checksum . $formatter->format($sql) . $formatter->compress($sql));
}
echo $checksum, "\n";
