<?php
// Calls every built-in function and method that touches no file, process or network (streams are in memory), with seeded arguments, and
// reports those that crash or hang. Given a second executable, it also reports calls whose outcomes differ.
//
//     hathi tools/sweep.php [--extreme] [--calls=200] [--seed=1] [--only=REGEX] EXECUTABLE [REFERENCE]

require __DIR__ . '/sweep/targets.php';
require __DIR__ . '/sweep/arguments.php';
require __DIR__ . '/sweep/calling.php';

const SECONDS_PER_CHILD = 10;
const DIFFERENCES_SHOWN = 3;

/**
 * Runs a target's calls in child processes, starting a new one after each fatal error.
 *
 * @return array{array<int, string>, list<string>} each call's text and outcome, and the crashes
 */
function run(string $executable, string $target, array $options): array
{
    $outcomes = $crashes = [];
    for ($next = 0; $next < $options['calls'] && count($crashes) < 2; $next = array_key_last($outcomes) + 1) {
        $order = json_encode(['target' => $target, 'first' => $next] + $options);
        $command = ['timeout', '-s', 'KILL', SECONDS_PER_CHILD, 'prlimit', '--data=2000000000', '--core=0', $executable, '-n',
            '-dmemory_limit=64M', '-ddisplay_errors=0', '-dlog_errors=0', __FILE__, "--child=$order"];
        $child = proc_open($command, [['file', '/dev/null', 'r'], ['pipe', 'w'], ['redirect', 1]], $pipes, env_vars: ['PATH' => getenv('PATH')]);
        $lines = explode("\n\x01", stream_get_contents($pipes[1]));
        $status = proc_close($child);
        foreach (array_slice($lines, 1) as $offset => $line) {
            $outcomes[$next + $offset] = $line;
        }
        if (!in_array($status, [0, 255], true)) {
            $crashes[] = sprintf('%s: status %d in %s', $target, $status, substr(end($lines), 0, 600));
        }
        if (count($lines) === 1) {
            break;
        }
    }
    return [$outcomes, $crashes];
}

$given = getopt('', ['extreme', 'calls:', 'seed:', 'only:', 'child:'], $rest);
if (isset($given['child'])) {
    exit(makeCalls(json_decode($given['child'], true)));
}
[$executable, $reference] = array_slice($argv, $rest) + [null, null];
if ($executable === null) {
    fwrite(STDERR, "Usage: sweep.php [--extreme] [--calls=N] [--seed=N] [--only=REGEX] EXECUTABLE [REFERENCE]\n");
    exit(2);
}
$options = ['extreme' => isset($given['extreme']), 'calls' => (int) ($given['calls'] ?? 200), 'seed' => (int) ($given['seed'] ?? 1)];
$targets = preg_grep('~' . ($given['only'] ?? '') . '~', targets());
$crashed = $differed = 0;
foreach ($targets as $target) {
    [$outcomes, $crashes] = run($executable, $target, $options);
    $crashed += $crashes !== [];
    array_map(fn ($crash) => print "CRASH $crash\n", $crashes);
    if ($reference === null || preg_match(UNREPEATABLE, $target)) {
        continue;
    }
    $expected = run($reference, $target, $options)[0];
    $differences = array_diff_assoc(array_intersect_key($outcomes, $expected), $expected);
    $differed += $differences !== [];
    uasort($differences, fn ($a, $b) => strlen($a) <=> strlen($b));
    $shown = [];
    foreach ($differences as $index => $outcome) {
        $same = strspn($outcome ^ $expected[$index], "\0");
        $arrow = strrpos(substr($outcome, 0, $same + 3), ' => ') ?: $same;
        $from = max($arrow, $same - 30);
        [$wanted, $got] = [substr($expected[$index], $from, 130), substr($outcome, $from, 130)];
        $call = $arrow > 220 ? substr($outcome, 0, 80) . ' ... ' . substr($outcome, $arrow - 130, 130) : substr($outcome, 0, $arrow);
        $kind = preg_replace('/[^A-Za-z]+/', '', substr($expected[$index], $same, 12) . substr($outcome, $same, 12));
        $shown[$kind] ??= sprintf("%s [%d]\n -%s\n +%s\n", $call, count($differences), $wanted, $got);
    }
    echo implode(array_slice($shown, 0, DIFFERENCES_SHOWN));
}
printf("%d targets, %d crashed, %d differed\n", count($targets), $crashed, $differed);
exit($crashed ? 1 : 0);
