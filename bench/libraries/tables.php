<?php
// Symfony Console: lays out tables with styled cells (regular expressions, widths of UTF-8 text).
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Symfony/Component/Console/autoload.php';

use Symfony\Component\Console\Helper\Table;
use Symfony\Component\Console\Output\BufferedOutput;

$size = (int) ($argv[1] ?? 400);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $output = new BufferedOutput(decorated: true);
    $table = new Table($output)->setHeaders(['id', 'name', 'state']);
    for ($row = 0; $row < 30; $row++) {
        $table->addRow([$n * $row, "item número $row", $row % 3 ? '<info>ok</info>' : "<error>bad\nvery</error>"]);
    }
    $table->render();
    $checksum = crc32($checksum . $output->fetch());
}
echo $checksum, "\n";
