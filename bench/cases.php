<?php
// Times the one-line cases of bench/breadth. A case is an expression, or statements that set $r, after an optional
// `label:`. One that uses a sized input runs on a small and on a large one. Its result is printed unless it starts
// with `~`. BENCH_ONLY is a pattern for the labels to run, BENCH_SIZE the number of elements in a large input, and
// BENCH_ROUNDS how often the cases take turns.

require __DIR__ . '/measure.php';

const BATCH_NANOSECONDS = 100_000;
/** Enough for either runtime's JIT to take up a loop. A slow case stops earlier: its time is not spent in its loop. */
const WARM_UP_TIMES = 8192;
const WARM_UP_NANOSECONDS = 2_000_000;

interface Shape {}
trait Named {}
enum Colour: string { case Red = 'red'; }
#[Attribute]
class Route { public function __construct(public string $path = '') {} }

#[Route('/')]
class Point implements Shape
{
    use Named;

    const ORIGIN = 0;
    private array $tags = ['a'];

    public function __construct(public int $x = 1, public ?float $y = 2.5) {}

    /** Moves it. */
    public function move(int $by, ?Point $towards = null): int { return $this->x + $by; }
}

function count_arguments($first, $second = 0, $third = 0): int { return func_num_args(); }
function list_arguments($first, $second = 0, $third = 0): array { return func_get_args(); }

function sized_inputs(int $count): array
{
    $vocabulary = explode(' ', 'lorem Ipsum dolor sit amet consectetur elit sed tempor labore magna');
    $ints = array_map(fn ($i) => $i * 7919 % max(1009, $count + 9), range(1, $count));
    $words = array_map(fn ($n) => $vocabulary[$n % 11] . $n % 97, $ints);
    $rows = array_map(fn ($n, $word) => ['id' => $n, 'name' => $word, 'score' => $n / 8, 'tags' => [true, null]], $ints, $words);
    $text = implode(' ', $words);
    $map = array_combine(array_map(fn ($n) => "key$n", $ints), $words);
    return compact('count', 'ints', 'words', 'rows', 'text', 'map') + [
        'half' => array_fill_keys(array_map(fn ($n) => 'key' . ($n & ~1), $ints), true),
        'twin' => implode(' ', $words),
        'utf8' => str_replace('e', 'é', $text),
        'html' => '<p class="a">' . str_replace('m', ' & <b>m</b>', $text) . '</p>',
        'json' => json_encode($rows),
        'serial' => serialize($rows),
        'base64' => base64_encode($text),
        'escaped' => rawurlencode($text),
        'query' => http_build_query($words, 'p'),
        'code' => '<?php ' . implode("\n", array_map(fn ($word) => "\$$word = f('a', 1) + \$b; // c", $words)),
    ];
}

function fixed_inputs(string $folder): array
{
    file_put_contents("$folder/file.txt", str_repeat("A line of text.\n", 64));
    return [
        'letter' => 'e', 'bits' => '101101', 'version' => '8.5.9', 'function' => 'strlen', 'extension' => 'json', 'setting' => 'precision',
        'constant' => 'Point::ORIGIN', 'interface' => 'Shape', 'address' => '192.168.1.20',
        'word' => 'Elephant', 'int' => 48_271, 'float' => 1234.5678, 'digits' => '12345', 'class' => 'Point', 'object' => new Point(),
        'path' => '/usr/share/php/Twig/Environment.php', 'url' => 'https://user@example.com:8080/a/b.php?c=1&d=2#e',
        'closure' => fn (int $a = 1) => $a, 'date' => new DateTimeImmutable('2024-03-10 12:30:45 Europe/Oslo'),
        'zone' => new DateTimeZone('America/New_York'), 'interval' => new DateInterval('P1M2DT3H'),
        'reflector' => new ReflectionClass('Point'), 'method' => new ReflectionMethod('Point', 'move'),
        'property' => new ReflectionProperty('Point', 'tags'),
        'folder' => $folder, 'file' => "$folder/file.txt", 'stream' => fopen("$folder/file.txt", 'r+'),
    ];
}

/** Makes a case a function in a file, where OPcache sees it, that takes its inputs and a number of repetitions. */
function compile_case(string $code, array $inputs, string $file): Closure
{
    $statements = str_ends_with($code, ';') || str_ends_with($code, '}') ? $code : "\$r = $code;";
    $parameters = implode(array_map(fn ($name) => "\$$name, ", array_keys($inputs)));
    file_put_contents($file, "<?php return function ($parameters\$left) { while (\$left--) { $statements } return \$r; };");
    return require $file;
}

/** How many repetitions make a batch, or the nanoseconds given. */
function repetitions(Closure $batch, int $nanoseconds, int $most): int
{
    for ($times = 1; min($batch($times), $batch($times)) < $nanoseconds && $times < $most; $times *= 2);
    return $times;
}

/**
 * All cases are warmed up before any is timed, which leaves a compiler on another thread the time to finish. Then they
 * take turns, so that a busy moment spoils no case's fastest batch.
 */
function report_batches(array $batches): void
{
    foreach ($batches as $batch) {
        repetitions($batch, WARM_UP_NANOSECONDS, WARM_UP_TIMES);
    }
    usleep(200_000);
    $times = array_map(fn ($batch) => repetitions($batch, BATCH_NANOSECONDS, 1 << 20), $batches);
    $fastest = [];
    for ($rounds = (int) getenv('BENCH_ROUNDS') ?: 8; $rounds--;) {
        foreach ($batches as $name => $batch) {
            $fastest[$name] = min($fastest[$name] ?? INF, $batch($times[$name]), $batch($times[$name]));
        }
    }
    foreach ($fastest as $name => $nanoseconds) {
        report($name, $nanoseconds / $times[$name]);
    }
}

function time_cases(string $cases): void
{
    mkdir($folder = sys_get_temp_dir() . '/breadth-' . bin2hex(random_bytes(8)));
    [$fixed, $sizes] = [fixed_inputs($folder), ['small' => sized_inputs(5), 'large' => sized_inputs((int) getenv('BENCH_SIZE') ?: 1000)]];
    $batches = [];
    foreach (array_filter(explode("\n", $cases)) as $number => $line) {
        preg_match('/^(~?)(?:([\w:+-]+): )?(.*)$/', $line, $parts);
        [, $varies, $label, $code] = $parts;
        $label = $label ?: (preg_match('/[a-z]\w+(?=\()/i', $code, $called) ? $called[0] : $code);
        preg_match_all('/\$(\w+)/', $code, $variables);
        $used = array_flip($variables[1]);
        foreach (array_intersect_key($sizes['small'], $used) ? $sizes : ['' => []] as $size => $sized) {
            if (preg_match('~' . getenv('BENCH_ONLY') . '~', $name = rtrim("$label/$size", '/'))) {
                $inputs = array_intersect_key($sized + $fixed, $used);
                $case = compile_case($code, $inputs, "$folder/case-$number-$size.php");
                echo $name, ' ', $varies ? '' : crc32(print_r($case(...$inputs, left: 1), true)), "\n";
                $arguments = array_values($inputs);
                $batches[$name] = function (int $times) use ($case, $arguments) {
                    $start = hrtime(true);
                    $case(...$arguments, ...[$times]);
                    return hrtime(true) - $start;
                };
            }
        }
    }
    report_batches($batches);
    array_map(unlink(...), glob("$folder/*"));
    rmdir($folder);
}
