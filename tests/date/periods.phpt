--TEST--
Periods by count, by end and in ISO form
--FILE--
<?php
$start = new DateTimeImmutable('2024-01-31 UTC');
$periods = [
    new DatePeriod($start, new DateInterval('P1M'), 2),
    new DatePeriod($start, new DateInterval('P1D'), $start->modify('+2 days'), DatePeriod::EXCLUDE_START_DATE | DatePeriod::INCLUDE_END_DATE),
    DatePeriod::createFromISO8601String('R2/2012-07-01T00:00:00Z/P7D'),
];
foreach ($periods as $period) {
    foreach (unserialize(serialize($period)) as $key => $day) echo $key, '=', $day->format('y-m-d '), ' ';
    echo $period->recurrences, "\n";
}
try { $period->recurrences = 1; } catch (Error $error) { echo $error->getMessage(), "\n"; }
--EXPECT--
0=24-01-31  1=24-03-02  2=24-04-02  3
0=24-02-01  1=24-02-02  1
0=12-07-01  1=12-07-08  2=12-07-15  3
Cannot modify readonly property DatePeriod::$recurrences
