<?php
// Each script here takes a data source name, and prints what PHP prints for it.

$dsn = $argv[1];
$driver = strstr($dsn, ':', true);
$db = new PDO($dsn);
set_error_handler(function (int $level, string $message) { echo "[$message] "; });

function plain(mixed $value): string
{
    return match (true) {
        is_resource($value) => 'stream ' . plain(stream_get_contents($value)),
        is_array($value) => '[' . implode(', ', array_map(fn ($key, $item) => "$key: " . plain($item), array_keys($value), $value)) . ']',
        is_object($value) => get_class($value) . plain(get_mangled_object_vars($value)),
        is_string($value) => '"' . addcslashes($value, "\0..\37\177..\377") . '"',
        default => var_export($value, true),
    };
}

function show(string $label, Closure $work): void
{
    echo "$label: ";
    try {
        echo strtr(plain($work()), "\0", ' '), "\n";
    } catch (Throwable $error) {
        $text = get_class($error) . ' ' . plain($error->getCode()) . ' ' . $error->getMessage();
        echo preg_replace(['/port \d+/', '/"pdo_stmt_\w+"|""/'], ['port N', '"statement"'], $text), "\n";
    }
}

function run(PDO $db, string $sql, array $values = []): PDOStatement
{
    $statement = $db->prepare($sql);
    $statement->execute($values);
    return $statement;
}
