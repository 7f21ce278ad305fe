<?php
require __DIR__ . '/connect.inc';

// The numbers of the Pdo\Mysql::ATTR_* constants, so that older PHPs run this too.
const BUFFERED = 1000, INIT_COMMAND = 1002, FOUND_ROWS = 1005, SSL_CA = 1009, SSL_CIPHER = 1011, MULTI_STATEMENTS = 1013, VERIFY = 1014;

$isSecure = fn (array $options) => (bool) (new PDO($dsn, options: $options))->query("SHOW STATUS LIKE 'Ssl_cipher'")->fetchColumn(1);
show('plain', fn () => $isSecure([]));
show('verified', fn () => $isSecure([SSL_CA => getenv('HATHI_TEST_CERTIFICATE')]));
show('unverified', fn () => $isSecure([SSL_CIPHER => 'HIGH', VERIFY => false]));
try { $isSecure([SSL_CIPHER => 'HIGH']); } catch (PDOException $error) { echo 'unknown authority: ', $error->getCode(), "\n"; }
show('first command', fn () => (new PDO($dsn, options: [INIT_COMMAND => 'SET @a = 5']))->query('SELECT @a')->fetchColumn());
show('one statement', fn () => (new PDO($dsn, options: [MULTI_STATEMENTS => false]))->exec('DO 1; DO 2'));
show('found rows', function () use ($dsn) {
    $db = new PDO($dsn, options: [FOUND_ROWS => true]);
    return [$db->exec('CREATE TEMPORARY TABLE t SELECT 1 a'), $db->exec('UPDATE t SET a = 1')];
});
foreach ([true, false] as $isBuffered) {
    $db->setAttribute(BUFFERED, $isBuffered);
    show('several results', function () use ($db) {
        $rows = $db->query('SELECT 1 a UNION SELECT 2; DO 0; SELECT 3 b, 4 c');
        return [$rows->fetchColumn(), $rows->nextRowset(), $rows->columnCount(), $rows->nextRowset(), $rows->fetchAll(PDO::FETCH_ASSOC), $rows->nextRowset()];
    });
    show('later error', fn () => $db->query('SELECT 1; SELECT absent')->nextRowset());
}
$rows = $db->query('SELECT seq FROM seq_1_to_9999');
show('while reading', fn () => [$rows->fetchColumn(), $db->exec('DO 0')]);
show('the rest', fn () => [array_sum($rows->fetchAll(PDO::FETCH_COLUMN)), $db->exec('DO 0')]);
show('abandoned', fn () => [$db->query('SELECT seq FROM seq_1_to_9999')->fetchColumn(), $db->exec('DO 0')]);
$db->exec("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
show('no escapes', fn () => [$db->quote("\\'"), run($db, 'SELECT ?', ["\\' OR '"])->fetchColumn()]);
show('attributes', fn () => [$db->setAttribute(PDO::ATTR_AUTOCOMMIT, false), $db->query('SELECT @@autocommit')->fetchColumn(), $db->getAttribute(PDO::ATTR_CONNECTION_STATUS)]);
