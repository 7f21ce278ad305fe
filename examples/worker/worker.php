<?php
// A queue worker on SQLite, which needs no server. Kill it at any moment and start it again: no job is lost or done twice.
//
//   hathi worker.php queue.db add 100000
//   hathi worker.php queue.db work

[, $path, $command, $count] = $argv + [null, 'queue.db', 'work', 1000];

$db = new Pdo\Sqlite("sqlite:$path");
// Take the write lock at the start, so that two workers never claim the same job.
$db->setAttribute(Pdo\Sqlite::ATTR_TRANSACTION_MODE, Pdo\Sqlite::TRANSACTION_MODE_IMMEDIATE);
$db->exec('
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, payload TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS invoices (job INTEGER PRIMARY KEY, cents INTEGER NOT NULL);
');

if ($command === 'add') {
    $add = $db->prepare('INSERT INTO jobs (payload) VALUES (?)');
    $db->beginTransaction();
    for ($n = 1; $n <= $count; $n++) {
        $add->execute([json_encode(['price' => 100 + $n % 50, 'quantity' => 1 + $n % 3])]);
    }
    $db->commit();
    exit("$count jobs added\n");
}

$claim = $db->prepare('DELETE FROM jobs WHERE id IN (SELECT id FROM jobs ORDER BY id LIMIT 100) RETURNING id, payload');
$record = $db->prepare('INSERT INTO invoices VALUES (?, ?)');
$done = 0;
do {
    // A job leaves the queue in the same transaction that records its result.
    $db->beginTransaction();
    $claim->execute();
    $jobs = $claim->fetchAll(PDO::FETCH_ASSOC);
    foreach ($jobs as ['id' => $id, 'payload' => $payload]) {
        $order = json_decode($payload);
        $record->execute([$id, $order->price * $order->quantity]);
    }
    $db->commit();
    $done += count($jobs);
} while ($jobs);

[$invoices, $cents] = $db->query('SELECT COUNT(*), TOTAL(cents) FROM invoices')->fetch(PDO::FETCH_NUM);
echo "$done jobs done; $invoices invoices for $cents cents in all\n";
