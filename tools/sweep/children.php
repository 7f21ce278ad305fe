<?php
// Running trials in child processes, under limits, and comparing what two executables made of them.

/** What a child prints after each trial. */
const END_OF_TRIAL = "\n\x01";
const MOST_OUTPUT = 32 << 20;

/**
 * Runs trials, and starts a new child after one that ends the process.
 *
 * @param Closure(int): list<string> $command what runs the trials from this one on
 * @param int $seconds the processor time of one child, after which it is killed
 * @param ?string $end a pattern for what ends a trial's text, unless a child makes only one
 * @return Generator<int, array{string, ?int}> what each trial printed and, if it crashed, the status
 */
function runTrials(int $count, Closure $command, int $seconds = 10, ?string $end = '/' . END_OF_TRIAL . '/'): Generator
{
    $limited = ['sh', '-c', "ulimit -t $seconds; ulimit -d 2000000; ulimit -c 0; exec \"\$@\"", 'sh'];
    for ($next = 0; $next < $count;) {
        $streams = [['file', '/dev/null', 'r'], ['pipe', 'w'], ['redirect', 1]];
        $child = proc_open([...$limited, ...$command($next)], $streams, $pipes, env_vars: ['PATH' => getenv('PATH')]);
        $printed = stream_get_contents($pipes[1], MOST_OUTPUT);
        $texts = $end === null ? [$printed] : preg_split($end, $printed);
        $status = proc_close($child);
        // A crash on the way out counts against the last trial.
        if (count($texts) > $count - $next) {
            $texts[$count - $next - 1] .= implode(array_splice($texts, $count - $next));
        }
        foreach ($texts as $offset => $text) {
            yield $next++ => [$text, $offset === array_key_last($texts) && !in_array($status, [0, 1, 255], true) ? $status : null];
        }
    }
}

/** Of this process and the children that it has waited for. */
function processorSeconds(): float
{
    $seconds = fn (array $used) => $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec'] + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) / 1e6;
    return $seconds(getrusage()) + $seconds(getrusage(1));
}

/**
 * An executable and its first arguments, such as `valgrind -q hathi` or `hathi -dhathi.stress=gc`, with plain settings.
 *
 * @return list<string>
 */
function runtime(string $words): array
{
    return [...explode(' ', $words), '-n', '-dmemory_limit=64M', '-dlog_errors=0', '-dfatal_error_backtraces=0'];
}

/** @return array{string, string} a text that is the same for differences of one kind, and the two outcomes around this one */
function contrast(string $outcome, string $expected, int $from = 0): array
{
    $same = strspn($outcome ^ $expected, "\0");
    [$wanted, $got] = array_map(fn ($text) => addcslashes(substr($text, max($from, $same - 30), 130), "\0..\37"), [$expected, $outcome]);
    return [preg_replace('/[^A-Za-z]+/', '', substr($expected, $same, 12) . substr($outcome, $same, 12)), " -$wanted\n +$got\n"];
}
