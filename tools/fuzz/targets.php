<?php
// What the fuzzer feeds.

const SOURCE_WORDS = '<?php |?>|<?=|$a|$$|${|{$|"|\'|{|}|(|)|[|]|/*|*/|#[|//|<<<A' . "\n|<<<'A'\n|\nA|" . '->|?->|::|=>|...|&|??=|(...)|\\|\\u{|0x|1_|static |'
    . 'fn|function |yield |yield from |goto a;|a:|break 2;|continue;|return|finally|list|new |class |enum |readonly |const |use |namespace |'
    . 'match|default|get|set|private(set) |self|parent|void|never|?|:|,|;|__halt_compiler();|declare(ticks=1)|(void)|clone|isset|unset|global ';

/** `$a` and `$b` stand for variables of the program. */
const EXPRESSIONS = 'null|[]|""|PHP_INT_MAX|NAN|-1|1.5|[$a, &$b]|[...$a]|$a[] = $b|$a[$b]|$a[$b] ??= $a|$a->p|$a?->p->q|$a->p = &$b|$a->p[$b]++|$a = &$b|'
    . '$a = null|$a .= $a|$a += $b|$a--|$$a|$a::$b|$a($b)|$a(...$b)|$a(...)|$a(k: $b)|new $a($b)|clone $a|clone($a, [$b])|(yield $a)|(yield from $a)|'
    . '(fn () => $a)|(fn &(&$a) => $a)($b)|(function () use (&$a) { $a = null; })()|[$a, $b] = $a|[&$a, [$b]] = $b|"$a$b"|(array) $a|(object) $a|'
    . 'match ($a) { $b => $a, default => $b }|($a ?: throw new Error())|isset($a[$b]->p)|@$a[0][0]|$a == $b|$a <=> $b|func_get_args()|'
    . 'extract(get_defined_vars(), EXTR_REFS)|debug_backtrace()|gc_collect_cycles()|Fiber::suspend($a)|(new Fiber($a))->start($b)|'
    . 'unserialize(serialize($a))|var_dump($a)|$GLOBALS|static::class|WeakReference::create($a)|'
    . 'set_error_handler(function () use (&$a, &$b) { $a = $b = null; })|new class ($a) { function __construct(public &$p) {} function __destruct() { $this->p = null; } }';

/** The sweep's pieces for a parameter. */
function piecesFor(string $place): string
{
    return array_find(GRAMMARS, fn ($_, $pattern) => preg_match($pattern, $place));
}

/** An input may have two halves, such as a format and a text. */
function halves(string $input): array
{
    return explode("\t", $input, 2) + [1 => '12 abc 0x1f -1.5e3'];
}

/** Uses what has been unserialized, since an object that was let through half-made fails only then. */
function exercise(mixed $value): array
{
    $results = [describe($value), strlen(print_r($value, true)) > 0];
    if ($value instanceof Traversable) {
        $results[] = iterator_to_array(new LimitIterator(new IteratorIterator($value), 0, 5), false);
    }
    $results[] = match (true) {
        $value instanceof DateTimeInterface => $value->format('c e I'),
        $value instanceof DateTimeZone => $value->getOffset(new DateTime('@0')),
        $value instanceof DateInterval => new DateTime('@0')->add($value)->format('c') . $value->format('%a %f'),
        $value instanceof HashContext => hash_update($value, str_repeat('a', 200)) . hash_final(clone $value),
        $value instanceof Random\Engine => $value->generate(),
        $value instanceof Stringable => strlen((string) $value) > 0,
        default => null,
    };
    return [...$results, serialize($value)];
}

function readArchive(string $bytes, string $directory): array
{
    // An archive stays loaded under its name.
    $ending = match (true) { str_starts_with($bytes, '<?') => '.phar', str_starts_with($bytes, 'PK') => '.zip', default => '.tar' };
    file_put_contents($path = "$directory/input-" . md5($bytes) . (str_contains($bytes, '.phar/stub') ? '.phar' : '') . $ending, $bytes);
    try {
        $archive = new (str_contains(basename($path), '.phar') ? 'Phar' : 'PharData')($path);
        $found = [count($archive), $archive->getSignature(), $archive->getStub(), $archive->getMetadata(['allowed_classes' => false])];
        foreach (new RecursiveIteratorIterator($archive) as $url => $entry) {
            $found[] = [$entry->getSize(), $entry->getMetadata(['allowed_classes' => false]), file_get_contents($url)];
        }
        return $found;
    } catch (Exception $exception) {
        return [$exception::class, str_replace($path, '', $exception->getMessage())];
    } finally {
        unlink($path);
    }
}

/** @return list<Target> */
function fuzzTargets(Seeds $seeds): array
{
    $moment = fn () => new DateTimeImmutable('2021-03-28 01:30:15.25 Europe/Oslo');
    $values = [12, -1.5e10, 'text', PHP_INT_MIN, NAN, 3, null, 5e-324];
    $stream = fn (string $text) => fopen('data:;base64,' . base64_encode($text), 'r');
    return [
        new Lint('source', $seeds->programs(...), SOURCE_WORDS),
        new Programs('programs', fn () => $seeds->programs('/\A(?!.*(while \(true|for \(;;|\d{5}|_000))/s'), EXPRESSIONS, isComparable: false),
        new Calls('tokens', fn () => array_map(fn ($program) => substr($program, 0, 300), $seeds->programs()), SOURCE_WORDS)->through(
            fn ($code) => md5(serialize(token_get_all($code))),
            fn ($code) => count(PhpToken::tokenize($code, TOKEN_PARSE)),
            fn ($code) => md5(highlight_string($code, true)),
        ),
        new Calls('unserialize', fn () => [...serializedValues(), ...$seeds->strings('/unserialize/', '/^[aOCEsid]:./')], piecesFor('unserialize data'))->through(
            function ($text) {
                static $classes = [...array_filter(targets(), class_exists(...)), 'Sample', 'Suit', 'Error', 'Exception', 'ErrorException'];
                return exercise(unserialize($text, ['allowed_classes' => $classes]));
            },
        ),
        new Calls('json', fn () => $seeds->strings('/json_/', '/^[[{"]./'), piecesFor('json_decode json'))->through(
            fn ($text) => json_encode(json_decode($text, flags: JSON_THROW_ON_ERROR), JSON_PRETTY_PRINT),
            fn ($text) => json_decode($text, true, 3, JSON_BIGINT_AS_STRING | JSON_INVALID_UTF8_SUBSTITUTE),
            fn ($text) => json_validate($text, flags: JSON_INVALID_UTF8_IGNORE),
            fn ($text) => json_encode($text, JSON_NUMERIC_CHECK | JSON_INVALID_UTF8_SUBSTITUTE),
        ),
        new Calls('dates', fn () => $seeds->strings('/strtotime|Date|date_/', '/\d|day|week|month/'), piecesFor(' datetime') . '|' . piecesFor(' duration'))->through(
            fn ($text) => strtotime($text, 1616891415),
            fn ($text) => json_encode(date_parse($text)),
            fn ($text) => ($moved = $moment()->modify($text))->format('c I e z W o') . $moved->diff($moment())->format('%R %y %m %d %h %a'),
            fn ($text) => $moment()->sub(DateInterval::createFromDateString($text))->format('c'),
            fn ($text) => $moment()->add(new DateInterval($text))->format('c'),
            fn ($text) => DatePeriod::createFromISO8601String($text)->getRecurrences(),
            fn ($text) => new DateTimeZone($text)->getName(),
        ),
        new Calls('date-formats', fn () => array_map(
            fn ($format) => "$format\t" . $moment()->format(trim($format, '!|+')),
            $seeds->strings('/ormat|date\(/', '/^\W*[a-zA-Z](\W+[a-zA-Z])+\W*$/'),
        ), piecesFor('date format') . '|X|x|S|F|l|O|p|#|?|*|G|h|a|' . piecesFor(' datetime'))->through(
            fn ($input) => json_encode(date_parse_from_format(...halves($input))),
            fn ($input) => DateTime::createFromFormat(...halves("!$input")),
            fn ($input) => $moment()->format($input) . $moment()->diff(new DateTime('@0'))->format($input),
        ),
        new Calls('ini', fn () => $seeds->strings('/parse_ini/', '/=/'), piecesFor('ini_string') . '|${x:-y}|~|!|^|(|)|a[k]')->through(
            ...array_map(fn ($mode) => fn ($text) => parse_ini_string($text, true, $mode), [INI_SCANNER_NORMAL, INI_SCANNER_RAW, INI_SCANNER_TYPED]),
        ),
        new Calls('csv', fn () => $seeds->strings('/csv/i', '/[,;"]./s'), piecesFor('csv string'))->through(
            fn ($text) => str_getcsv($text, escape: '\\'),
            fn ($text) => str_getcsv($text, ';', "'", ''),
            fn ($text) => [fgetcsv($file = $stream($text), escape: '\\'), fgetcsv($file, 5, escape: ''), ftell($file)],
        ),
        new Calls('printf', fn () => $seeds->strings('/printf/', '/%/'), piecesFor('printf format') . '|%.*f|%*2$d|%h|%.53E')->through(
            fn ($format) => sprintf($format, ...$values),
            fn ($format) => vsprintf($format, array_reverse($values)),
        ),
        new Calls('sscanf', fn () => array_map(fn ($format) => "$format\t12 ab -0x1f 1.5e3", $seeds->strings('/scanf/', '/%/')), piecesFor('scanf format') . '|%[^]|%i|%1$d')->through(
            fn ($input) => sscanf(...array_reverse(halves($input))),
            fn ($input) => [sscanf(halves($input)[1], halves($input)[0], $first, $second), $first, $second],
        ),
        new Calls('pack', fn () => $seeds->strings('/pack\(/', '~^[\w*@/]{1,30}$~'), piecesFor('pack format') . '|i|I|l|L|Q|S|f|G|d')->through(
            fn ($format) => pack($format, ...array_slice($values, 0, preg_match_all('/[a-wyA-WYZ]/', $format))),
            fn ($input) => unpack(...halves($input), offset: strlen($input) % 3),
        ),
        new Calls('phar', fn () => filesOf(ARCHIVES, 'archive'), '../|/|.phar/|77777777777|L|K|x|1|2|5', false, repairArchive(...))->through(readArchive(...)),
        new Snapshots('snapshots', fn () => filesOf(SNAPSHOT, 'snapshot'), '[|]|,|"|{|}|null|-|"Job"|[]', isComparable: false),
    ];
}
