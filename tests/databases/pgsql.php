<?php
require __DIR__ . '/connect.inc';

$db = PDO::connect($dsn);
$isSecure = fn (string $more) => fn () => (new PDO("$dsn;$more"))->query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')->fetchColumn();
$root = getenv('HATHI_TEST_CERTIFICATE');
foreach (['sslmode=disable', 'sslmode=require;channel_binding=require', 'sslmode=prefer'] as $more) show($more, $isSecure($more));
show('verified', $isSecure("sslmode=verify-full;sslrootcert=$root"));
foreach (['another host' => "sslrootcert=$root;host=other.test;hostaddr=127.0.0.1", 'unknown authority' => 'sslrootcert=system'] as $label => $more) {
    try { $isSecure("sslmode=verify-full;$more")(); } catch (PDOException $error) { echo "$label: ", $error->errorInfo[0], "\n"; }
}
show('unknown option', fn () => new PDO("$dsn;colour=red"));
show('quoted option', fn () => (new PDO("$dsn;application_name='a \\'b'"))->query('SHOW application_name')->fetchColumn());

show('operators', fn () => run($db, "SELECT '{\"a\":1}'::jsonb ?? :key, :key || $$ ? $$", ['key' => 'a'])->fetch(PDO::FETCH_NUM));
show('escapes', function () use ($dsn) {
    $old = new PDO($dsn, options: [PDO::ATTR_EMULATE_PREPARES => true]);
    $old->exec("SET standard_conforming_strings = off; SET escape_string_warning = off; SET bytea_output = 'escape'");
    return run($old, "SELECT ?, 'a\\\\000\\\\\\\\'::bytea", ["\\' OR '"])->fetch(PDO::FETCH_NUM);
});
show('scroll', function () use ($db) {
    $rows = $db->prepare('SELECT generate_series(1, 5)', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
    $rows->execute();
    $moves = [[PDO::FETCH_ORI_LAST], [PDO::FETCH_ORI_PRIOR], [PDO::FETCH_ORI_ABS, 2], [PDO::FETCH_ORI_REL, 9], [PDO::FETCH_ORI_FIRST]];
    return array_map(fn ($move) => $rows->fetch(PDO::FETCH_NUM, ...$move), $moves);
});
show('unbuffered', function () use ($db) {
    $rows = $db->prepare('SELECT 6 / (3 - n) FROM generate_series(1, 5) n', [PDO::ATTR_PREFETCH => 0]);
    $rows->execute();
    $long = [$rows->fetchColumn(), $rows->fetchColumn()];
    $rows = $db->prepare('SELECT generate_series(1, 9999)', [PDO::ATTR_PREFETCH => 0]);
    $rows->execute();
    return [$long, array_sum($rows->fetchAll(PDO::FETCH_COLUMN))];
});
show('copy', function () use ($db) {
    $db->exec('CREATE TEMPORARY TABLE pairs (a INTEGER, b TEXT)');
    return [$db->copyFromArray('pairs', ["1\tone", "2\t\\N\n"]), $db->copyToArray('pairs', ',', 'none')];
});
show('bad copy', fn () => $db->copyFromArray('pairs', ["x\ty"]));
show('large object', function () use ($db) {
    $db->beginTransaction();
    $stream = $db->lobOpen($oid = $db->lobCreate(), 'w+');
    fwrite($stream, 'one two');
    fseek($stream, 4);
    $select = $db->query("SELECT $oid::oid");
    $select->bindColumn(1, $bound, PDO::PARAM_LOB);
    $select->fetch(PDO::FETCH_BOUND);
    $read = [fread($stream, 9), stream_get_contents($bound)];
    $stream = $bound = null;
    return [$read, $db->lobUnlink($oid), $db->commit()];
});
show('notify', function () use ($db, $dsn) {
    $db->exec('LISTEN jobs');
    $none = $db->getNotify();
    (new PDO($dsn))->exec("NOTIFY jobs, 'ready'");
    return [$none, array_diff_key($db->getNotify(PDO::FETCH_ASSOC, 9000), ['pid' => 0])];
});
$db->setNoticeCallback(function (string $notice) { echo $notice; });
show('notice', fn () => $db->exec("DO $$ BEGIN RAISE NOTICE 'hello'; END $$"));
show('raise', fn () => $db->exec("DO $$ BEGIN RAISE 'no' USING HINT = 'try'; END $$"));
show('identifier', fn () => $db->escapeIdentifier('a"b'));
