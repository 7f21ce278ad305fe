<?php
// Prints declarations of Hathi's own functions and constants, for editors and static analysers.
// The signatures come from the running executable, and the descriptions from the doc comments in ext/.

/** @return array<string, string> PHP doc comments, by function */
function descriptions(): array
{
    $descriptions = [];
    $files = new RecursiveIteratorIterator(new RecursiveDirectoryIterator(dirname(__DIR__) . '/ext'));
    foreach (new RegexIterator($files, '/\.rs$/') as $path => $_) {
        preg_match_all('~((?:^///.*\n)+)#\[php_function\(.*name = "(Hathi\\\\.+?)"~m', file_get_contents($path), $found, PREG_SET_ORDER);
        foreach ($found as [, $comment, $name]) {
            $descriptions[stripslashes($name)] = "/**\n" . preg_replace('~^///~m', ' *', $comment) . " */\n";
        }
    }
    return $descriptions;
}

function parameter(ReflectionParameter $parameter): string
{
    $marks = ($parameter->isPassedByReference() ? '&' : '') . ($parameter->isVariadic() ? '...' : '');
    $default = $parameter->isDefaultValueAvailable() ? ' = ' . var_export($parameter->getDefaultValue(), true) : '';
    return ltrim("{$parameter->getType()} $marks\$$parameter->name$default");
}

echo "<?php\n// What Hathi adds to PHP, for editors and static analysers. Programs do not include this file.\n\nnamespace {\n\n";
foreach (preg_grep('/^HATHI_/', array_keys(get_defined_constants())) as $name) {
    echo "const $name = ", var_export(constant($name), true), ";\n\n";
}
echo "}\n\nnamespace Hathi {\n\n";
$descriptions = descriptions();
foreach (preg_grep('/^hathi\\\\/i', get_defined_functions()['internal']) as $name) {
    $function = new ReflectionFunction($name);
    echo $descriptions[$function->name] ?? throw new LogicException("$function->name has no doc comment");
    $parameters = implode(', ', array_map(parameter(...), $function->getParameters()));
    echo "function {$function->getShortName()}($parameters): {$function->getReturnType()} {}\n\n";
}
echo "}\n";
