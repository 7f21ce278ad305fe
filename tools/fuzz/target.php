<?php
// The ways in which inputs reach a parser.

/** A path in this run's temporary directory. */
function scratch(string $name): string
{
    static $directory = sys_get_temp_dir() . '/hathi-fuzz-' . bin2hex(random_bytes(4));
    return "$directory/$name";
}

abstract class Target
{
    /** How many inputs are made before their outcomes are looked at. */
    public int $batch = 200;

    /**
     * @param Closure(): list<string> $seeds
     * @param string $words pieces to insert, between bars
     * @param ?Closure(string): string $repair puts right the checksums of a mutated input
     */
    public function __construct(
        public string $name,
        public Closure $seeds,
        public string $words = '',
        public bool $isComparable = true,
        private ?Closure $repair = null,
    ) {}

    /**
     * @param list<string> $inputs
     * @return Generator<int, array{string, ?int}> as runTrials() does
     */
    abstract public function run(string $executable, array $inputs): Generator;

    public function admits(string $input): bool
    {
        return true;
    }

    public function repair(string $input): string
    {
        return $this->repair ? ($this->repair)($input) : $input;
    }

    /** @return list<string> a file for each input */
    protected function files(array $inputs): array
    {
        $paths = array_map(fn ($index) => scratch("input-$index"), array_keys($inputs));
        array_map(file_put_contents(...), $paths, $inputs);
        return $paths;
    }
}

/** Built-ins, which one child calls with a whole batch. */
final class Calls extends Target
{
    public int $batch = 2000;

    /** @var list<Closure(string, string): mixed> each gets the input, and a directory to write in */
    private array $calls;

    public function through(Closure ...$calls): self
    {
        $this->calls = $calls;
        return $this;
    }

    public function run(string $executable, array $inputs): Generator
    {
        [$file] = $this->files([serialize(array_map($this->repair(...), $inputs))]);
        $command = [...runtime($executable), '-dphar.require_hash=0', dirname(__DIR__) . '/fuzz.php', "--child=$this->name", $file];
        return runTrials(count($inputs), fn (int $first) => [...$command, $first], 20);
    }

    /** The child's side. */
    public function serve(string $file, int $first): int
    {
        set_error_handler(fn (int $level, string $message) => print "($message) ");
        foreach (array_slice(unserialize(file_get_contents($file)), $first) as $input) {
            foreach ($this->calls as $call) {
                try {
                    echo describe($call($input, dirname($file))), '; ';
                } catch (Throwable $thrown) {
                    echo $thrown::class, ': ', $thrown->getMessage(), '; ';
                }
            }
            echo END_OF_TRIAL;
            flush();
        }
        return 0;
    }
}

/** Source that is compiled and not run. */
final class Lint extends Target
{
    public function run(string $executable, array $inputs): Generator
    {
        $files = $this->files($inputs);
        $command = fn (int $first) => [...runtime($executable), '-l', ...array_slice($files, $first)];
        return runTrials(count($inputs), $command, end: '/(No syntax errors detected in|Errors parsing) .*\n/');
    }
}

/** Source that is run, each in a process of its own, with only the built-ins that stay inside it. */
final class Programs extends Target
{
    public function admits(string $input): bool
    {
        // A status of the program's own choosing would look like a crash.
        return !preg_match('/\bexit\b|\bdie\b|include|require|eval|`|ini_set|_log|File|Directory|Glob|Phar|PDO|SQLite|DOM|XML|Soap|Zip|finfo|\bEv\b|get_declared/i', $input);
    }

    public function run(string $executable, array $inputs): Generator
    {
        static $inside = [...targets(), 'ob_start', 'ob_get_clean', 'set_error_handler', 'set_exception_handler', 'spl_autoload_register'];
        $outside = implode(',', array_diff(get_defined_functions()['internal'], $inside, ['exit', 'die']));
        $files = $this->files($inputs);
        $command = fn (int $index) => [...runtime($executable), '-dmemory_limit=16M', "-ddisable_functions=$outside", $files[$index]];
        foreach (runTrials(count($inputs), $command, 1, null) as $index => [$outcome, $status]) {
            // A program may well be endless.
            yield $index => $status === SIGKILL ? ['endless', null] : [substr($outcome, 0, 1 << 16), $status];
        }
    }
}

/** Files that `hathi heap` reads. */
final class Snapshots extends Target
{
    public function run(string $executable, array $inputs): Generator
    {
        $files = $this->files($inputs);
        $command = fn (int $index) => [...explode(' ', $executable), 'heap', ...match (crc32($inputs[$index]) % 3) {
            0 => ['why', 'Job', $files[$index]],
            1 => ['diff', scratch('input-snapshot'), $files[$index]],
            2 => ['report', $files[$index], '-o', scratch('input-page')],
        }];
        return runTrials(count($inputs), $command);
    }
}
