<?php
// Rewrites the generated part of docs/compatibility.md. Run it with PHP 8.5:
//
//     php tools/compatibility.php target/release/hathi

const PAGE = __DIR__ . '/../docs/compatibility.md';
const MARK = '<!-- What follows is written by tools/compatibility.php. -->';
const KINDS = ['functions', 'classes', 'methods', 'constants'];

/** The names that the running interpreter has, by extension and kind. */
function inventory(): array
{
    $inventory = [];
    foreach (get_loaded_extensions() as $name) {
        $extension = new ReflectionExtension($name);
        $methods = [];
        foreach ($extension->getClasses() as $class) {
            foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
                $methods[] = "$class->name::$method->name";
            }
        }
        $inventory[$name] = array_combine(KINDS, [
            array_keys($extension->getFunctions()),
            $extension->getClassNames(),
            $methods,
            array_keys($extension->getConstants()),
        ]);
    }
    uksort($inventory, strcasecmp(...));
    return $inventory;
}

function listed(array $names): string
{
    sort($names);
    return implode(', ', array_map(fn ($name) => "`$name`", $names));
}

function report(array $php, array $hathi): string
{
    $known = [];
    foreach (KINDS as $kind) {
        $known[$kind] = array_flip(array_map(strtolower(...), array_merge(...array_column($hathi, $kind))));
    }
    $table = "| Extension | Functions | Classes | Public methods | Constants |\n|---|--:|--:|--:|--:|\n";
    $details = '';
    foreach (array_intersect_key($php, $hathi) as $extension => $names) {
        $table .= "| $extension |";
        $missing = [];
        foreach (KINDS as $kind) {
            $all = count($names[$kind]);
            $missing[$kind] = array_filter($names[$kind], fn ($name) => !isset($known[$kind][strtolower($name)]));
            $table .= $all ? sprintf(' %d of %d |', $all - count($missing[$kind]), $all) : ' |';
        }
        $table .= "\n";
        $hasClass = fn ($method) => isset($known['classes'][strtolower(strstr($method, '::', true))]);
        $lacking = [...$missing['functions'], ...$missing['classes'], ...array_filter($missing['methods'], $hasClass)];
        if ($lacking) {
            $summary = sprintf('What %s lacks (%d)', $extension, count($lacking));
            $details .= "<details><summary>$summary</summary>\n\n" . listed($lacking) . "\n\n</details>\n";
        }
    }
    $absent = listed(array_keys(array_diff_key($php, $hathi)));
    return 'Compared with PHP ' . PHP_VERSION . ".\n\n$table\nNot there at all: $absent.\n\n$details";
}

if ($argc !== 2) {
    fwrite(STDERR, "Usage: php tools/compatibility.php <path of hathi>\n");
    exit(2);
}
if ($argv[1] === '--inventory') {
    exit(json_encode(inventory()));
}
$command = implode(' ', array_map(escapeshellarg(...), [$argv[1], '-n', __FILE__, '--inventory']));
$hathi = json_decode(shell_exec($command) ?? '', true, flags: JSON_THROW_ON_ERROR);
file_put_contents(PAGE, strstr(file_get_contents(PAGE), MARK, true) . MARK . "\n\n" . report(inventory(), $hathi));
