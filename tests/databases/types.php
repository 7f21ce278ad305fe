<?php
require __DIR__ . '/connect.inc';

ini_set('memory_limit', '1G');
$bytes = implode(array_map('chr', [0, 1, 39, 92, 128, 255]));
$values = [
    'sqlite' => ['INTEGER' => PHP_INT_MIN, 'REAL' => 0.1, 'TEXT' => 'é', 'NUMERIC' => '1.50', 'BLOB' => '', 'DATE' => '2020-01-02'],
    'pgsql' => [
        'SMALLINT' => -5, 'BIGINT' => PHP_INT_MIN, 'REAL' => 0.1, 'FLOAT8' => '-Infinity', 'NUMERIC(5,2)' => 1.5, 'BOOLEAN' => 'yes', 'OID' => 7,
        'VARCHAR(9)' => 'é', 'BYTEA' => 'a\\000', 'DATE' => '2020-01-02', 'TIMESTAMP' => '2020-01-02 03:04:05.6', 'JSONB' => '{"a":1}', 'INT[]' => '{1,2}',
    ],
    'mysql' => [
        'TINYINT' => -5, 'MEDIUMINT' => -70000, 'BIGINT' => PHP_INT_MIN, 'BIGINT UNSIGNED' => '18446744073709551615', 'INT UNSIGNED' => 4294967295,
        'INT(5) ZEROFILL' => 42, 'FLOAT' => 0.1, 'FLOAT(5,2)' => 1.25, 'DOUBLE' => 1e100, 'DECIMAL(5,2)' => 1.5, 'BIT(9)' => 'A', 'YEAR' => 2020,
        'VARCHAR(9)' => 'é', 'BLOB' => 'a', 'DATE' => '2020-01-02', 'DATETIME(3)' => '2020-01-02 03:04:05.6', 'DATETIME' => '2020-01-02',
        'TIME' => '-100:02:03', "ENUM('a','b')" => 'b',
    ],
][$driver];
$binary = $driver === 'pgsql' ? 'BYTEA' : 'BLOB';

foreach ($driver === 'sqlite' ? [false] : [false, true] as $emulates) {
    echo $emulates ? "Emulated\n" : "Prepared\n";
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    foreach ($values as $type => $value) {
        $db->exec("CREATE TEMPORARY TABLE one (v $type)");
        run($db, 'INSERT INTO one VALUES (?), (?)', [$value, null]);
        show($type, fn () => run($db, 'SELECT v FROM one')->fetchAll(PDO::FETCH_COLUMN));
        if (!$emulates) show('  meta', fn () => array_diff_key(run($db, 'SELECT v FROM one')->getColumnMeta(0), ['pgsql:table_oid' => 0]));
        $db->exec('DROP TABLE one');
    }

    $db->exec("CREATE TEMPORARY TABLE kinds (i BIGINT, b BOOLEAN, t TEXT, l $binary)");
    $insert = $db->prepare('INSERT INTO kinds VALUES (:i, :b, :t, :l)');
    $insert->bindValue('i', -7, PDO::PARAM_INT);
    $insert->bindValue('b', false, PDO::PARAM_BOOL);
    $insert->bindValue('t', "x'); DROP TABLE kinds; -- \\ \" ? :t \n");
    $insert->bindValue('l', fopen('data:;base64,' . base64_encode($bytes), 'r'), PDO::PARAM_LOB);
    $insert->execute();
    show('parameters', fn () => run($db, "SELECT *, '?' AS q /* :no */ FROM kinds WHERE t <> ? -- ?", ["'"])->fetch(PDO::FETCH_NUM));
    $large = str_repeat($bytes, 3_000_000);
    show('large', function () use ($db, $large) {
        $update = $db->prepare('UPDATE kinds SET l = ?');
        $update->bindValue(1, $large, PDO::PARAM_LOB);
        $update->execute();
        $back = run($db, 'SELECT l FROM kinds')->fetchColumn();
        return (is_string($back) ? $back : stream_get_contents($back)) === $large;
    });
    $db->exec('DROP TABLE kinds');
}
show('quote', fn () => [$db->quote("a'b\\c\"\n"), $db->quote('')]);
