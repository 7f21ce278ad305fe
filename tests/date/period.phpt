--TEST--
A period steps from its start
--FILE--
<?php
$start = new DateTimeImmutable('2024-01-31');
foreach (new DatePeriod($start, new DateInterval('P1M'), 2) as $index => $date) {
    echo $index, ' ', $date->format('Y-m-d'), "\n";
}
$options = DatePeriod::EXCLUDE_START_DATE | DatePeriod::INCLUDE_END_DATE;
echo iterator_count(new DatePeriod($start, new DateInterval('P1D'), $start->modify('+3 days'), $options)), "\n";
--EXPECT--
0 2024-01-31
1 2024-03-02
2 2024-04-02
3
