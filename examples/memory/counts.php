<?php
// A cell counts its holders, and is freed at zero.

final class Ticket
{
    function __construct(public string $seat) {}
}

function issue(string $seat): Ticket
{
    $draft = new Ticket('spare');
    $ticket = new Ticket($seat);
    return $ticket; // $draft goes with the frame
}

$first = issue('12A');
$second = $first;
echo Hathi\inspect($first)['count'], " holders\n";
unset($first);
$second = null;
