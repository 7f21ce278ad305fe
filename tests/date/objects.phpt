--TEST--
Dates, zones and intervals
--FILE--
<?php
$date = new DateTimeImmutable('2021-03-27 02:30:00.25', new DateTimeZone('Europe/Oslo'));
var_dump($date->modify('+1 day'));
echo $date->add(new DateInterval('PT24H'))->format('c'), ' ', $date->sub(new DateInterval('P1M2W'))->setTime(25, 0)->format('c'), "\n";
echo json_encode(unserialize(serialize($date->setTimezone(new DateTimeZone('-03:30'))))), "\n";
foreach ([['2000-01-31', '2000-03-01'], ['2000-03-01', '2000-01-31'], ['2000-01-15 12:00', '2001-03-14 11:00'], ['2001-03-14', '2000-01-15']] as [$from, $to]) {
    echo date_create($from)->diff(date_create($to))->format('%R %y %m %D %h %a'), "\n";
}
echo DateTime::createFromFormat('!d/m/y g:i A', '02/01/21 3:04 PM')->format(DATE_ATOM), "\n";
var_dump(DateTime::createFromFormat('Y', '2021x'), DateTime::getLastErrors()['errors'], $date < new DateTime('2022-01-01'));
try { new DateTime('foo'); } catch (DateMalformedStringException $e) { echo $e->getMessage(), "\n"; }
--EXPECT--
object(DateTimeImmutable)#2 (3) {
  ["date"]=>
  string(26) "2021-03-28 03:30:00.250000"
  ["timezone_type"]=>
  int(3)
  ["timezone"]=>
  string(11) "Europe/Oslo"
}
2021-03-28T03:30:00+02:00 2021-02-14T01:00:00+01:00
{"date":"2021-03-26 22:00:00.250000","timezone_type":1,"timezone":"-03:30"}
+ 0 0 30 0 30
- 0 1 01 0 30
+ 1 1 26 23 423
- 1 1 30 0 424
2021-01-02T15:04:00+00:00
bool(false)
array(1) {
  [4]=>
  string(13) "Trailing data"
}
bool(true)
Failed to parse time string (foo) at position 0 (f): The timezone could not be found in the database
