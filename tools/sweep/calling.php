<?php
// The child process, which makes the calls and prints each with its outcome.

/** A short text that is the same for equal values on any runtime. */
function describe(mixed $value, int $depth = 0): string
{
    if (is_object($value)) {
        $state = $value instanceof Closure || $value instanceof Throwable || $value instanceof Random\Engine ? [] : (array) $value;
        return strtok($value::class, "\0") . describe($state, $depth + 1);
    }
    if (!is_array($value)) {
        return is_string($value) ? '"' . addcslashes(substr($value, 0, 400), "\0..\37\177..\377") . '"' : var_export($value, true);
    }
    $entries = $depth > 4 ? [] : array_slice($value, 0, 20, true);
    return '[' . implode(',', array_map(fn ($key, $entry) => describe($key) . ':' . describe($entry, $depth + 1), array_keys($entries), $entries)) . ']';
}

/** Prints a call, makes it inside a fiber, and prints what came of it. */
function attempt(string $name, array $sources, ReflectionFunctionAbstract $function, Closure $call): void
{
    global $arguments;
    echo $name, '(', implode(', ', $sources), ')';
    flush();
    $heard = '';
    ob_start();
    try {
        $arguments = array_map(fn ($source) => eval("return $source;"), $sources);
        set_error_handler(function (int $level, string $message) use (&$heard) {
            $heard = substr($heard, 0, 2000) . "($message) ";
        });
        $fiber = new Fiber($call);
        for ($fiber->start(), $resumed = 0; !$fiber->isTerminated() && $resumed < 3; $resumed++) {
            $fiber->resume(meddle());
        }
        $outcome = describe($fiber->getReturn());
        $byReference = array_filter($function->getParameters(), fn ($parameter) => $parameter->isPassedByReference());
        $outcome .= $byReference ? ' ' . describe(array_slice($arguments, array_key_first($byReference))) : '';
    } catch (Throwable $thrown) {
        $outcome = $thrown::class . ': ' . $thrown->getMessage();
    }
    restore_error_handler();
    $printed = preg_replace('/#\d+/', '#', ob_get_clean());
    echo ' => ', addcslashes($heard . $outcome . substr($printed, 0, 400), "\0..\37\177..\377"), '; ';
}

function callFunction(string $name, Arguments $source): void
{
    $function = new ReflectionFunction($name);
    attempt($name, $source->for($function, $name), $function, fn () => $name(...$GLOBALS['arguments']));
}

/** Makes an object, perhaps without its constructor, and calls a few of its methods. */
function callMethods(string $name, Arguments $source, bool $extreme): void
{
    global $subject, $arguments;
    $class = new ReflectionClass($name);
    $constructor = $class->getConstructor();
    $subject = null;
    if ($extreme && !$class->isFinal() && $source->below(6) === 0) {
        echo "unconstructed $name; ";
        $subject = $class->newInstanceWithoutConstructor();
    } elseif (isset(INSTANCES[$name])) {
        echo $made = $source->instance($name), '; ';
        $subject = eval("return $made;");
    } else {
        $sources = $constructor ? $source->for($constructor, "$name::__construct") : [];
        attempt("new $name", $sources, new ReflectionFunction('time'), fn () => is_object($GLOBALS['subject'] = new $name(...$GLOBALS['arguments'])));
    }
    $names = array_column(array_filter($class->getMethods(ReflectionMethod::IS_PUBLIC), staysInside(...)), 'name');
    $names = $extreme ? $names : array_diff($names, ['__construct']);
    sort($names);
    for ($left = $subject && $names ? 8 : 0; $left > 0; $left--) {
        $method = $class->getMethod($source->pick($names));
        attempt("->$method->name", $source->for($method, "$name::$method->name"), $method, fn () => $subject->{$method->name}(...$GLOBALS['arguments']));
    }
}

function makeCalls(array $order): int
{
    ['target' => $target, 'extreme' => $extreme] = $order;
    for ($index = $order['first']; $index < $order['calls']; $index++) {
        $source = new Arguments(crc32("$order[seed] $target $index"), $extreme);
        function_exists($target) ? callFunction($target, $source) : callMethods($target, $source, $extreme);
        echo END_OF_TRIAL;
    }
    return 0;
}
