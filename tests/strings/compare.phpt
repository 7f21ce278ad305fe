--TEST--
Orders and distances
--FILE--
<?php
echo json_encode([strcmp('a', 'd'), strcasecmp('AB', 'a'), strnatcmp('img12', 'img2'), substr_compare('abcde', 'BC', 1, 2, true)]), "\n";
echo json_encode([levenshtein('kitten', 'sitting'), similar_text('World', 'Word', $percent), round($percent, 2), soundex('Tymczak')]), "\n";
foreach ([['1.0', '1.0.0'], ['1.0rc1', '1.0'], ['1.0-dev', '1.0a'], ['1.0pl1', '1.0.1'], ['1.10', '1.9']] as [$a, $b]) {
    echo version_compare($a, $b), ' ';
}
--EXPECT--
[-3,1,1,0]
[3,4,88.89,"T522"]
-1 -1 -1 1 1
