--TEST--
Rows that share a string can be changed one by one
--FILE--
<?php
$rows = new PDO('sqlite::memory:')->query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
    SELECT 'state ' || (i % 3), 'name ' || i FROM n")->fetchAll(PDO::FETCH_NUM);
$rows[9000][0] .= '!';
$rows[9003][0][0] = 'S';
echo json_encode([array_count_values(array_column($rows, 0)), count(array_unique(array_column($rows, 1)))]), "\n";
--EXPECT--
[{"state 1":6665,"state 2":6667,"state 0":6666,"state 1!":1,"State 1":1},20000]
