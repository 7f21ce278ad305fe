--TEST--
Reading by a format goes on after an error, and takes short years
--FILE--
<?php
foreach ([['Y-m-d', '20-1-2'], ['y m', '1 2'], ['Y-m-d', '2020/01/02'], ['Y-m-d', 'abc'], ['d/m/Y', 'x1/2/2020'], ['H:i', '1:5'], ['D Y', 'Foo 2020'],
    ['h A', '13 PM'], ['A h', 'PM 1'], ['hA', '1p.m'], ['U', '--5'], ['U', '99999999999999999999'], ['v', 'x5'], ['dS', '1x'], ['M', 'iv'], ['m-d', '02-30'],
    ['H A', "10\u{202f}AM"], ['Y*', '2020']] as [$format, $text]) {
    echo json_encode(array_values(array_slice(date_parse_from_format($format, $text), 0, 11))), "\n";
}
echo json_encode(array_slice(date_parse('UTC'), 11)), "\n";
--EXPECT--
[20,1,2,false,false,false,false,0,[],0,[]]
[2001,2,false,false,false,false,false,0,[],0,[]]
[2020,1,2,false,false,false,false,0,[],4,{"4":"Unexpected data found.","7":"Unexpected data found."}]
[false,false,false,false,false,false,false,0,[],3,{"0":"A four digit year could not be found","3":"Not enough data available to satisfy format"}]
[2020,2,1,false,false,false,false,0,[],1,["Unexpected data found."]]
[false,false,false,1,0,0,0,0,[],1,{"2":"A two digit minute could not be found"}]
[2020,false,false,false,false,false,false,0,[],1,["A textual day could not be found"]]
[false,false,false,25,0,0,0,1,{"5":"The parsed time was invalid"},1,["Hour cannot be higher than 12"]]
[false,false,false,1,0,0,0,0,[],1,["Meridian can only come after an hour has been found"]]
[false,false,false,1,0,0,0,0,[],1,{"1":"A meridian could not be found"}]
[1970,1,1,0,0,5,0,0,[],0,[]]
[1970,1,1,0,0,0,0,0,[],1,["Number out of range"]]
[false,false,false,0,0,0,0.05,0,[],1,["Unexpected data found."]]
[false,false,1,false,false,false,false,0,[],1,{"1":"Trailing data"}]
[false,4,false,false,false,false,false,0,[],0,[]]
[false,2,30,false,false,false,false,0,[],0,[]]
[false,false,false,10,0,0,0,0,[],0,[]]
[2020,false,false,false,false,false,false,0,[],1,{"4":"Not enough data available to satisfy format"}]
{"is_localtime":true,"zone_type":3,"tz_abbr":"UTC","tz_id":"UTC"}
