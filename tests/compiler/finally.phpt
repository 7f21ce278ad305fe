--TEST--
Every way out of a try runs its finally
--FILE--
<?php
function leave($how) {
    foreach ([1, 2] as $round) {
        try {
            try {
                switch ($how) {
                    case 'break': break 2;
                    case 'continue': continue 2;
                    case 'return': return "returned $round";
                    case 'goto': goto end;
                    case 'throw': throw new Exception('thrown');
                }
            } finally {
                echo "inner ";
            }
        } catch (Exception $exception) {
            echo $exception->getMessage(), ' ';
        } finally {
            echo "outer ";
        }
    }
    end:
    return 'ended';
}
foreach (['break', 'continue', 'return', 'goto', 'throw', 'none'] as $how) {
    echo leave($how), "\n";
}
--EXPECT--
inner outer ended
inner outer inner outer ended
inner outer returned 1
inner outer ended
inner thrown outer inner thrown outer ended
inner outer inner outer ended
