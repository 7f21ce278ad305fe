--TEST--
extract and compact move between arrays and variables
--FILE--
<?php
(function () {
    $taken = 1;
    $source = ['taken' => 2, 'free' => 3, 4 => 5];
    echo extract($source, EXTR_PREFIX_SAME | EXTR_REFS, 'p'), "\n";
    $free++;
    echo json_encode([compact('taken', ['p_taken', 'free']), $source]);
})();
--EXPECT--
2
[{"taken":1,"p_taken":2,"free":4},{"taken":2,"free":4,"4":5}]
