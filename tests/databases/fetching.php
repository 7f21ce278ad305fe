<?php
require __DIR__ . '/connect.inc';

class Pet { public $id; private $name; function __construct(public $seen = null) { $this->seen = [$seen, $this->name]; } }
class Dog { public $name; }
class Own extends PDOStatement { protected function __construct(public string $note) {} }

$db->exec('CREATE TEMPORARY TABLE pets (id INTEGER PRIMARY KEY, kind VARCHAR(9), name VARCHAR(9))');
$db->exec("INSERT INTO pets VALUES (1, 'Dog', 'Rex'), (2, 'cat', ''), (3, 'Dog', NULL)");
$all = fn (string $columns, ...$mode) => fn () => $db->query("SELECT $columns FROM pets ORDER BY pets.id")->fetchAll(...$mode);

foreach (['ASSOC', 'NUM', 'BOTH', 'OBJ', 'NAMED', 'COLUMN', 'KEY_PAIR'] as $mode) {
    show($mode, $all('id, name', constant("PDO::FETCH_$mode")));
}
show('same names', $all('id AS a, name AS a, kind AS a', PDO::FETCH_NAMED));
show('same names, both', $all('id AS a, name AS a'));
show('many columns', fn () => array_sum($db->query('SELECT ' . implode(', ', array_map(fn ($n) => "$n AS c$n", range(1, 70))))->fetch(PDO::FETCH_ASSOC)));
show('group', $all('kind, id, name', PDO::FETCH_GROUP | PDO::FETCH_ASSOC));
show('group of one column', $all('kind, id', PDO::FETCH_GROUP | PDO::FETCH_COLUMN));
show('unique', $all('kind, id', PDO::FETCH_UNIQUE | PDO::FETCH_NUM));
show('class', $all('id, name', PDO::FETCH_CLASS, 'Pet', ['early']));
show('class, late', $all('id, name', PDO::FETCH_CLASS | PDO::FETCH_PROPS_LATE, 'Pet'));
show('class by column', $all('kind, name', PDO::FETCH_CLASS | PDO::FETCH_CLASSTYPE));
show('function', $all('id, kind', PDO::FETCH_FUNC, fn ($id, $kind) => "$kind $id"));
show('into', fn () => $db->query('SELECT name FROM pets WHERE id = 1', PDO::FETCH_INTO, new Dog)->fetch());
show('object', fn () => $db->query('SELECT name FROM pets WHERE id = 1')->fetchObject('Dog'));
show('foreach', fn () => iterator_to_array($db->query('SELECT id FROM pets ORDER BY id', PDO::FETCH_COLUMN, 0)));
show('lazy', function () use ($db) {
    $statement = $db->query('SELECT id, kind FROM pets ORDER BY id');
    $row = $statement->fetch(PDO::FETCH_LAZY);
    return [$row->kind, $row[0], isset($row->absent), $statement->fetch(PDO::FETCH_LAZY) === $row, $row['kind']];
});
show('bound', function () use ($db) {
    $statement = $db->query('SELECT id, kind, id AS n FROM pets ORDER BY id');
    $statement->bindColumn(1, $id);
    $statement->bindColumn('kind', $kind, PDO::PARAM_LOB);
    $statement->bindColumn(3, $flag, PDO::PARAM_BOOL);
    return [$statement->fetch(PDO::FETCH_BOUND), $id, $kind, $flag, $statement->columnCount()];
});
show('again', function () use ($db) {
    $statement = $db->prepare('SELECT kind FROM pets WHERE id = :id');
    $statement->bindParam('id', $id, PDO::PARAM_INT);
    foreach ([1, 2, 3, 4] as $id) $kinds[] = $statement->execute() ? $statement->fetchColumn() : null;
    return [$kinds, $statement->execute([':id' => 1]), $statement->closeCursor(), $statement->fetch()];
});
show('counts', fn () => [$db->exec('UPDATE pets SET id = id + 10'), run($db, 'DELETE FROM pets WHERE id = ?', [99])->rowCount()]);
foreach ([[PDO::ATTR_CASE, PDO::CASE_UPPER], [PDO::ATTR_ORACLE_NULLS, 1], [PDO::ATTR_ORACLE_NULLS, 2], [PDO::ATTR_STRINGIFY_FETCHES, true], [PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_OBJ]] as $setting) {
    $db->setAttribute(...$setting);
    show('attribute ' . implode('=', $setting), $all('id, name'));
}
$db->setAttribute(PDO::ATTR_STATEMENT_CLASS, ['Own', ['mine']]);
show('own class', fn () => $db->query('SELECT 1'));
