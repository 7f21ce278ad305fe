--TEST--
Sunrise, sunset and twilight
--FILE--
<?php
date_default_timezone_set('UTC');
foreach ([[59.9, 10.7], [-33.9, 151.2], [89.0, 0.0]] as [$latitude, $longitude]) {
    echo json_encode(date_sun_info(1718971200, $latitude, $longitude)), "\n";
}
--EXPECT--
{"sunrise":1718934848,"sunset":1719002646,"transit":1718968747,"civil_twilight_begin":1718928633,"civil_twilight_end":1719008861,"nautical_twilight_begin":true,"nautical_twilight_end":true,"astronomical_twilight_begin":true,"astronomical_twilight_end":true}
{"sunrise":1718917208,"sunset":1718952835,"transit":1718935022,"civil_twilight_begin":1718915548,"civil_twilight_end":1718954495,"nautical_twilight_begin":1718913673,"nautical_twilight_end":1718956370,"astronomical_twilight_begin":1718911844,"astronomical_twilight_end":1718958200}
{"sunrise":true,"sunset":true,"transit":1718971315,"civil_twilight_begin":true,"civil_twilight_end":true,"nautical_twilight_begin":true,"nautical_twilight_end":true,"astronomical_twilight_begin":true,"astronomical_twilight_end":true}
