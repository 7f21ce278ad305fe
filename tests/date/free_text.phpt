--TEST--
strtotime reads absolute and relative times
--FILE--
<?php
$now = gmmktime(10, 30, 0, 1, 31, 2024);
foreach ([
    'tomorrow noon', '11:00 tomorrow', '+1 month', 'last day of next month', 'monday', 'next wednesday', 'last friday of feb',
    'second monday of', 'sunday this week', '3 weekdays ago', '2 days 3 hours ago', '2020-02-30', '5/6/21 3pm', '6.5.2021 03:04:05.5',
    'March 3rd, 1999', '3 Mar', 'Sat, 02 Jan 2021 10:00:00 +0100', '2021-01-02T03:04:05Z', '2021W101', '20210102T030405',
    '@86400 +1 day', '2021-06-01 12:00 America/New_York', '12am EST', 'back of 7pm', 'nonsense', '25:00',
] as $text) {
    $time = strtotime($text, $now);
    echo $text, ': ', $time === false ? 'false' : gmdate('D Y-m-d H:i:s', $time), "\n";
}
--EXPECT--
tomorrow noon: Thu 2024-02-01 12:00:00
11:00 tomorrow: Thu 2024-02-01 00:00:00
+1 month: Sat 2024-03-02 10:30:00
last day of next month: Thu 2024-02-29 10:30:00
monday: Mon 2024-02-05 00:00:00
next wednesday: Wed 2024-02-07 00:00:00
last friday of feb: Fri 2024-02-23 00:00:00
second monday of: Mon 2024-01-08 00:00:00
sunday this week: Sun 2024-02-04 00:00:00
3 weekdays ago: Fri 2024-01-26 10:30:00
2 days 3 hours ago: Mon 2024-01-29 07:30:00
2020-02-30: Sun 2020-03-01 00:00:00
5/6/21 3pm: Thu 2021-05-06 15:00:00
6.5.2021 03:04:05.5: Thu 2021-05-06 03:04:05
March 3rd, 1999: Wed 1999-03-03 00:00:00
3 Mar: Sun 2024-03-03 00:00:00
Sat, 02 Jan 2021 10:00:00 +0100: Sat 2021-01-02 09:00:00
2021-01-02T03:04:05Z: Sat 2021-01-02 03:04:05
2021W101: Mon 2021-03-08 00:00:00
20210102T030405: Sat 2021-01-02 03:04:05
@86400 +1 day: Sat 1970-01-03 00:00:00
2021-06-01 12:00 America/New_York: Tue 2021-06-01 16:00:00
12am EST: Wed 2024-01-31 05:00:00
back of 7pm: Wed 2024-01-31 19:15:00
nonsense: false
25:00: false
