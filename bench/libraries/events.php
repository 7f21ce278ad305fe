<?php
// sabre/vobject: reads calendars, expands their recurring events and writes them back.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require 'Sabre/VObject/autoload.php';

use Sabre\VObject\Reader;

$size = (int) ($argv[1] ?? 500);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $text = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Example//EN\r\n";
    for ($event = 1; $event <= 9; $event++) {
        $rule = ['FREQ=WEEKLY;BYDAY=MO,TH', 'FREQ=DAILY;INTERVAL=3', 'FREQ=MONTHLY;BYMONTHDAY=1,15'][$event % 3];
        $text .= "BEGIN:VEVENT\r\nUID:$n-$event\r\nDTSTAMP:20240101T000000Z\r\nDTSTART;TZID=Europe/Oslo:2024030{$event}T090000\r\n"
            . "DURATION:PT1H\r\nRRULE:$rule;COUNT=8\r\nSUMMARY:Stand-up $n\\, room $event\r\n"
            . "ATTENDEE;ROLE=CHAIR;CN=\"Team $event\":mailto:team$event@example.com\r\nEND:VEVENT\r\n";
    }
    $calendar = Reader::read($text . "END:VCALENDAR\r\n");
    $calendar->expand(new DateTime('2024-03-01 UTC'), new DateTime('2024-05-01 UTC'));
    $checksum = crc32($checksum . $calendar->serialize() . count($calendar->validate()));
}
echo $checksum, "\n";
