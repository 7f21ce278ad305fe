<?php
// Inputs to start from.

final class Seeds
{
    private const LONGEST_PROGRAM = 4000;

    /** @param list<string> $directories where .phpt tests are */
    public function __construct(private array $directories) {}

    /** @return list<string> the programs of the tests that match */
    public function programs(string $pattern = '//'): array
    {
        $programs = [];
        foreach ($this->directories as $directory) {
            foreach (new RegexIterator(new RecursiveIteratorIterator(new RecursiveDirectoryIterator($directory)), '/\.phpt$/') as $path => $_) {
                $programs[$path] = preg_match('/^--FILE--\n(.*?)^--[A-Z]+--$/ms', file_get_contents($path), $found) ? $found[1] : '';
            }
        }
        ksort($programs);
        return array_values(preg_grep($pattern, array_filter($programs, fn ($program) => strlen($program) <= self::LONGEST_PROGRAM)));
    }

    /** @return list<string> the strings that look like `$shape`, in the tests that mention `$subject` */
    public function strings(string $subject, string $shape): array
    {
        $strings = [];
        foreach ($this->programs($subject) as $program) {
            foreach (@PhpToken::tokenize($program) as $token) {
                $inner = substr($token->text, 1, -1);
                $strings[] = match ($token->id) {
                    T_CONSTANT_ENCAPSED_STRING => $token->text[0] === '"' ? stripcslashes($inner) : strtr($inner, ['\\\\' => '\\', "\\'" => "'"]),
                    T_ENCAPSED_AND_WHITESPACE => $token->text,
                    default => '',
                };
            }
        }
        return array_values(array_unique(preg_grep($shape, $strings)));
    }
}

/** @return list<string> one of each built-in class that can be serialized, and values that refer to themselves */
function serializedValues(): array
{
    $storage = new SplObjectStorage();
    $storage[$shared = new stdClass()] = [$shared, $storage];
    [$list, $heap, $queue] = [new SplQueue(), new SplMinHeap(), new SplPriorityQueue()];
    $list->push($list);
    $heap->insert(1);
    $queue->insert('a', 2);
    $values = [$storage, $list, $heap, $queue, selfHolding(), new Sample(), Suit::Hearts, [1.5, null, true, 'a', $shared, &$shared]];
    $sources = ['new ErrorException("m", previous: new Error())', 'new BcMath\Number("1.5")', ...array_merge(...array_values(INSTANCES))];
    $texts = array_map(serialize(...), $values);
    foreach ([...$values, ...array_map(fn ($source) => eval("return $source;"), $sources)] as $value) {
        if ($value instanceof Serializable) {
            $texts[] = sprintf('C:%d:"%s":%d:{%s}', strlen($value::class), $value::class, strlen($inner = $value->serialize()), $inner);
        }
        try {
            $texts[] = $value instanceof Throwable ? preg_replace('/\0trace";a:.*?\}(?=s:19:|s:15:)/s', "\0trace\";a:0:{}", serialize($value)) : serialize($value);
        } catch (Exception) {
            // Its class forbids it.
        }
    }
    return $texts;
}

/** @return list<string> the files that a program writes, run by this executable with a prefix for their names in `$argv[1]` */
function filesOf(string $code, string $name): array
{
    $command = [...runtime(PHP_BINARY), '-dphar.readonly=0', '-r', $code, scratch("input-$name")];
    [$printed, $status] = runTrials(1, fn () => $command)->current();
    $printed === '' && $status === null || throw new RuntimeException("The seeds could not be made: $printed");
    return array_map(file_get_contents(...), glob(scratch("input-$name*")));
}

const ARCHIVES = <<<'PHP'
    foreach (['.phar', '.gz.phar', '.phar.tar', '.phar.zip', '.tar', '.zip', '.gz.zip'] as $index => $ending) {
        $archive = new (str_contains($ending, 'phar') ? 'Phar' : 'PharData')("$argv[1]$index$ending");
        $archive instanceof Phar && $archive->setStub('<?php __HALT_COMPILER();');
        $archive['a.txt'] = str_repeat('text ', 9);
        $archive[str_repeat('long/', 22) . 'b'] = '';
        $archive->addEmptyDir('empty');
        $archive['a.txt']->setMetadata([1]);
        $archive->setMetadata(['k' => 'v']);
        str_contains($ending, 'gz') && $archive->compressFiles(Phar::GZ);
    }
    PHP;

const SNAPSHOT = <<<'PHP'
    class Job { static $all = []; function __construct(public $next) {} }
    $job = Job::$all['key'] = new Job(new Job([1, fn () => 2]));
    $job->next->next[] = &$job;
    $fiber = new Fiber(fn ($held) => Fiber::suspend());
    $fiber->start($job);
    Hathi\snapshot($argv[1]);
    PHP;

/** Puts right the signature of a phar, or the checksums of a tar's headers. */
function repairArchive(string $archive): string
{
    if (str_ends_with($archive, "\3\0\0\0GBMB")) {
        return ($signed = substr($archive, 0, -40)) . hash('sha256', $signed, true) . "\3\0\0\0GBMB";
    }
    $repair = function (string $block): string {
        $sum = array_sum(unpack('C*', substr_replace($block, '        ', 148, 8)));
        return substr($block, 257, 5) === 'ustar' ? substr_replace($block, sprintf("%07o\0", $sum), 148, 8) : $block;
    };
    return implode(array_map($repair, str_split($archive, 512)));
}
