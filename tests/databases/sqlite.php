<?php
require __DIR__ . '/connect.inc';

$db = PDO::connect($dsn);
$one = fn (string $sql) => fn () => $db->query($sql)->fetchColumn();
$db->exec("CREATE TABLE words (word TEXT); INSERT INTO words VALUES ('a10'), ('a9'), ('b')");
$db->createFunction('twice', fn ($value) => is_string($value) ? $value . $value : 2 * $value, 1);
$db->createAggregate('joined', fn ($all, $row, $word) => "$all$row$word ", fn ($all) => trim($all), 1);
$db->createCollation('natural_order', 'strnatcmp');
$db->createFunction('fail', fn () => throw new LogicException('no'));
$db->createFunction('nested', fn () => $db->query('SELECT COUNT(*) FROM words')->fetchColumn());
$db->createFunction('pause', fn () => Fiber::suspend());
foreach (["twice('a') || twice(1.5)", 'joined(word)', 'MIN(word COLLATE natural_order)', 'fail()', 'nested()'] as $sql) show($sql, $one("SELECT $sql FROM words"));
show('the same SQL again', function () use ($db) {
    $db->exec('BEGIN; CREATE TABLE brief (a)');
    $seen = [run($db, 'SELECT ?, * FROM brief RIGHT JOIN (SELECT 1)', [1])->fetch(PDO::FETCH_NUM), run($db, 'SELECT ?, * FROM brief RIGHT JOIN (SELECT 1)')->fetch(PDO::FETCH_NUM)];
    $db->rollBack();
    echo plain($seen), ' ';
    return $db->prepare('SELECT ?, * FROM brief RIGHT JOIN (SELECT 1)');
});
show('foreign keys', $one('PRAGMA foreign_keys'));
show('deep', fn () => [$one('SELECT ' . str_repeat('1 + ', 900) . '1')(), $one(str_repeat('SELECT 1 UNION ', 490) . 'SELECT 1')()]);
show('suspended', function () use ($one) {
    $fiber = new Fiber($one('SELECT pause()'));
    $fiber->start();
    $meanwhile = $one('SELECT twice(2)')();
    $fiber->resume('later');
    return [$meanwhile, $fiber->getReturn()];
});
$db->setAuthorizer(fn (int $action) => $action === SQLite3::DELETE ? Pdo\Sqlite::DENY : Pdo\Sqlite::OK);
show('authorizer', $one('DELETE FROM words'));
show('a callback that holds its connection', function () use ($dsn) {
    $db = PDO::connect($dsn);
    $db->createFunction('f', fn () => $db);
    $weak = WeakReference::create($db);
    $db = null;
    gc_collect_cycles();
    return $weak->get();
});

$lite = new SQLite3(':memory:');
$lite->exec('CREATE TABLE t (a, b)');
$insert = $lite->prepare('INSERT INTO t VALUES (?, :b)');
show('SQLite3 binds', fn () => [$insert->bindValue(1, 1.5), $insert->bindValue('b', 'blob', SQLITE3_BLOB), $insert->getSQL(true), $insert->execute(), $lite->changes()]);
show('rows', fn () => [$lite->query('SELECT * FROM t')->fetchAll(), $lite->querySingle('SELECT * FROM t', true), $lite->querySingle('SELECT a FROM t WHERE 0')]);
show('warning', fn () => [$lite->query('SELEC'), $lite->lastErrorCode()]);
show('blob', function () use ($lite) {
    $blob = $lite->openBlob('t', 'b', 1, flags: SQLITE3_OPEN_READWRITE);
    return [fwrite($blob, 'gl'), fwrite($blob, 'too long'), fclose($blob), $lite->querySingle('SELECT b FROM t')];
});
show('backup', fn () => [$lite->backup($copy = new SQLite3(':memory:')), $copy->querySingle('SELECT a FROM t')]);
$lite->createFunction('shut', fn () => $lite->close());
show('closing under a query', fn () => $lite->querySingle('SELECT shut()'));
$lite->enableExceptions(true);
show('exception', fn () => $lite->exec('SELEC'));
show('closed', fn () => [$lite->close(), $insert->execute()]);
