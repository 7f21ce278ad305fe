--TEST--
Heredocs lose their closing label's indentation
--FILE--
<?php
$row = ['key' => 'value', -1 => 'last'];
echo <<<TEXT
    first\t$row[key]
      second {$row['key']} $row[-1]

    TEXT, "|\n";
echo <<<'RAW'
  $row \n
  RAW, "|\n";
--EXPECT--
first	value
  second value last
|
$row \n|
