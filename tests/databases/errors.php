<?php
require __DIR__ . '/connect.inc';

$serial = ['sqlite' => 'INTEGER', 'pgsql' => 'SERIAL', 'mysql' => 'INTEGER AUTO_INCREMENT'][$driver];
$db->exec("CREATE TEMPORARY TABLE users (id $serial PRIMARY KEY, name VARCHAR(9) NOT NULL UNIQUE)");
$add = fn (?string $name) => run($db, 'INSERT INTO users (name) VALUES (?)', [$name])->rowCount();
$count = fn () => $db->query('SELECT COUNT(*) FROM users')->fetchColumn();

show('insert', fn () => [$add('ann'), $db->lastInsertId(), $db->errorInfo()]);
foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
    $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
    show("mode $mode, syntax", fn () => [$db->exec('SELEC 1'), $db->errorCode(), $db->errorInfo()]);
    show("mode $mode, duplicate", function () use ($db) {
        $insert = $db->prepare("INSERT INTO users (id, name) VALUES (1, 'bob')");
        return [$insert->execute(), $insert->errorInfo(), $db->errorCode()];
    });
}
show('no table', fn () => $db->query('SELECT * FROM absent'));
show('long line', fn () => $db->query("SELECT 1,\n" . str_repeat('id, ', 30) . 'absent' . str_repeat(', id', 30) . ' FROM users'));
show('null', fn () => $db->exec('INSERT INTO users VALUES (9, NULL)'));
foreach ($driver === 'sqlite' ? [false] : [false, true] as $emulates) {
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    show('too few', fn () => run($db, 'SELECT id FROM users WHERE id IN (?, ?)', [1])->fetchColumn());
    show('too many', fn () => run($db, 'SELECT id FROM users WHERE id = ?', [1, 2])->fetchColumn());
    show('other name', fn () => run($db, 'SELECT id FROM users WHERE id = :a', ['b' => 1])->fetchColumn());
    show('mixed', fn () => run($db, 'SELECT id FROM users WHERE id IN (:a, ?)', ['a' => 1])->fetchColumn());
}

show('rolled back', fn () => [$db->beginTransaction(), $add('bob'), $db->inTransaction(), $db->rollBack(), $db->inTransaction(), $count()]);
show('committed', fn () => [$db->beginTransaction(), $add('cy'), $db->commit(), $count()]);
show('no transaction', fn () => $db->commit());
show('nested', fn () => [$db->beginTransaction(), $db->beginTransaction()]);
$db->rollBack();

show('persistent', function () use ($dsn) {
    $first = new PDO($dsn, options: [PDO::ATTR_PERSISTENT => true]);
    $first->exec('CREATE TEMPORARY TABLE kept (a INTEGER)');
    $first->beginTransaction();
    $first->exec('INSERT INTO kept VALUES (1)');
    $first = null;
    return (new PDO($dsn, options: [PDO::ATTR_PERSISTENT => true]))->query('SELECT COUNT(*) FROM kept')->fetchColumn();
});
if ($driver === 'sqlite') return;

show('wrong password', fn () => new PDO(str_replace('password=', 'password=x', $dsn) . ($driver === 'pgsql' ? ';sslmode=disable' : '')));
show('no database', fn () => new PDO("$dsn;dbname=absent"));
$listener = stream_socket_server('tcp://127.0.0.1:0');
$port = substr(strrchr(stream_socket_get_name($listener, false), ':'), 1);
fclose($listener);
show('refused', fn () => new PDO("$dsn;port=$port"));

$id = $db->query($driver === 'pgsql' ? 'SELECT pg_backend_pid()' : 'SELECT CONNECTION_ID()')->fetchColumn();
(new PDO($dsn))->exec($driver === 'pgsql' ? "SELECT pg_terminate_backend($id, 9000)" : "KILL $id");
foreach (['lost', 'still lost'] as $label) {
    try {
        $count();
    } catch (PDOException $error) {
        echo "$label: ", preg_match('/server closed the connection unexpectedly|terminating connection|no connection to the server|server has gone away/', $error->getMessage()), "\n";
    }
}
