--TEST--
Every format letter
--FILE--
<?php
date_default_timezone_set('Europe/Oslo');
echo date('d D j l N S w z W F m M n t L o X x Y y a A B g G h H i s u v e I O P p T Z c r U \Y', 1_625_400_000), "\n";
echo gmdate('e T p', 0), ' ', mktime(0, 0, 0, 14, 0, 2020), ' ', json_encode(getdate(0)), "\n";
--EXPECT--
04 Sun 4 Sunday 7 th 0 184 26 July 07 Jul 7 31 0 2021 +2021 2021 2021 21 pm PM 541 2 14 02 14 00 00 000000 000 Europe/Oslo 1 +0200 +02:00 +02:00 CEST 7200 2021-07-04T14:00:00+02:00 Sun, 04 Jul 2021 14:00:00 +0200 1625400000 Y
UTC GMT Z 1612047600 {"seconds":0,"minutes":0,"hours":1,"mday":1,"wday":4,"mon":1,"year":1970,"yday":0,"weekday":"Thursday","month":"January","0":0}
