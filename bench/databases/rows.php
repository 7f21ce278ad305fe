<?php
// Fetches a million rows of five columns from SQLite, and prints the time and the memory that they take: once with a
// string that differs in each row, and once with one that recurs.

ini_set('memory_limit', '-1');
foreach (['unique' => 'i', 'recurring' => 'i % 500'] as $kind => $item) {
    $db = new PDO('sqlite::memory:');
    $db->exec("CREATE TABLE orders AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
        SELECT i AS id, i % 977 AS customer, 'item ' || ($item) AS name, i * 0.25 AS price, i % 2 AS paid FROM n");
    $before = memory_get_usage();
    $start = hrtime(true);
    $rows = $db->query('SELECT * FROM orders')->fetchAll(PDO::FETCH_ASSOC);
    printf("%d rows, %s names: %d ms, %d MB\n", count($rows), $kind, (hrtime(true) - $start) / 1e6, memory_get_usage() - $before >> 20);
    unset($rows);
}
