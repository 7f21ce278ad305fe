<?php
// Calls every built-in function and method that touches no file, process or network (streams are in memory), with seeded arguments, and
// reports those that crash or hang. Given a second executable, it also reports calls whose outcomes differ.
//
//     hathi tools/sweep.php [--extreme] [--calls=200] [--seed=1] [--only=REGEX] EXECUTABLE [REFERENCE]

require __DIR__ . '/sweep/targets.php';
require __DIR__ . '/sweep/arguments.php';
require __DIR__ . '/sweep/calling.php';
require __DIR__ . '/sweep/children.php';

const DIFFERENCES_SHOWN = 3;
const CRASHES_SHOWN = 2;

/** @return array{array<int, string>, list<string>} each call's text and outcome, and the crashes */
function run(string $executable, string $target, array $options): array
{
    $outcomes = $crashes = [];
    $order = fn (int $first) => json_encode(['target' => $target, 'first' => $first] + $options);
    $command = fn (int $first) => [...runtime($executable), '-ddisplay_errors=0', __FILE__, '--child=' . $order($first)];
    foreach (runTrials($options['calls'], $command) as $index => [$outcome, $status]) {
        $outcomes[$index] = $outcome;
        if ($status !== null && array_push($crashes, "$target: status $status in " . substr($outcome, -600)) === CRASHES_SHOWN) {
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
        [$kind, $both] = contrast($outcome, $expected[$index], $arrow);
        $call = $arrow > 220 ? substr($outcome, 0, 80) . ' ... ' . substr($outcome, $arrow - 130, 130) : substr($outcome, 0, $arrow);
        $shown[$kind] ??= sprintf("%s [%d]\n%s", $call, count($differences), $both);
    }
    echo implode(array_slice($shown, 0, DIFFERENCES_SHOWN));
}
printf("%d targets, %d crashed, %d differed\n", count($targets), $crashed, $differed);
exit($crashed ? 1 : 0);
