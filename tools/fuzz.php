<?php
// Feeds mutated inputs to the parsers, and reports those that crash or hang. Given a second executable, it also reports
// inputs whose outcomes differ. Inputs start as those of the tests, and one that has a new kind of outcome is mutated further.
//
//     hathi tools/fuzz.php [--seconds=60 | --inputs=N] [--seed=1] [--only=REGEX] [--tests=DIRECTORY] EXECUTABLE [REFERENCE]
//
// The seconds are processor time for each target. A failing input is shrunk, and left in a directory that the report names.

require __DIR__ . '/sweep/targets.php';
require __DIR__ . '/sweep/arguments.php';
require __DIR__ . '/sweep/calling.php';
require __DIR__ . '/sweep/children.php';
require __DIR__ . '/fuzz/target.php';
require __DIR__ . '/fuzz/seeds.php';
require __DIR__ . '/fuzz/mutator.php';
require __DIR__ . '/fuzz/targets.php';

const MOST_CRASHES = 5;
const DIFFERENCES_SHOWN = 12;
const SHRINKING_TRIES = 300;

/** Drops ever smaller parts of an input for as long as it crashes. A hang is left as it is, since each try would take long. */
function shrink(Target $target, string $executable, string $input, int $status): string
{
    $tries = $status === SIGKILL ? 0 : SHRINKING_TRIES;
    for ($size = strlen($input) >> 1; $size > 0; $size >>= 1) {
        for ($at = 0; $at < strlen($input) && $tries-- > 0;) {
            $shorter = substr_replace($input, '', $at, $size);
            $crashes = $target->admits($shorter) && $target->run($executable, [$shorter])->current()[1] === $status;
            $crashes ? $input = $shorter : $at += $size;
        }
    }
    return $input;
}

/** @return int how many kinds of crash it found */
function fuzz(Target $target, array $options, string $executable, ?string $reference): int
{
    $mutator = new Mutator($target, crc32("$options[seed] $target->name"));
    [$deadline, $tried, $kinds, $crashes, $differences] = [processorSeconds() + $options['seconds'], 0, [], [], []];
    while ($tried < $options['inputs'] && processorSeconds() < $deadline && count($crashes) < MOST_CRASHES) {
        $inputs = array_map(fn () => $mutator->next(), range(1, min($target->batch, $options['inputs'] - $tried)));
        $tried += count($inputs);
        $expected = $reference !== null && $target->isComparable ? iterator_to_array($target->run($reference, $inputs)) : [];
        foreach (iterator_to_array($target->run($executable, $inputs)) as $index => [$outcome, $status]) {
            $input = $inputs[$index];
            if ($status !== null) {
                $cause = preg_match('/panicked at .*\s.*/', $outcome, $found) ? $found[0] : "status $status";
                if (!isset($crashes[$kind = strtok($cause, "\n")])) {
                    $crashes[$kind] = scratch("$target->name-crash-" . count($crashes));
                    file_put_contents($crashes[$kind], $target->repair($input = shrink($target, $executable, $input, $status)));
                    echo "CRASH $crashes[$kind]: $cause\n  ", describe($input), "\n";
                }
                continue;
            }
            $kind = crc32(preg_replace(['/"[^"]*"|\'[^\']*\'/', '/\d+/', '/(.{1,40}?)\1+/s'], ['', '0', '$1'], substr($outcome, 0, 300)) ?? '');
            $kinds[$kind] ??= $mutator->keep($input);
            if (isset($expected[$index]) && $expected[$index][1] === null && $expected[$index][0] !== $outcome) {
                [$kind, $both] = contrast($outcome, $expected[$index][0]);
                $count = ($differences[$kind][0] ?? 0) + 1;
                $differences[$kind] = [$count, ...min(array_slice($differences[$kind] ?? [0, INF, '', ''], 1), [strlen($input), $input, $both])];
            }
        }
    }
    rsort($differences);
    foreach (array_slice($differences, 0, DIFFERENCES_SHOWN) as [$count, , $input, $both]) {
        echo describe($input), " [$count]\n", $both;
    }
    $differed = $reference === null ? '' : ', ' . array_sum(array_column($differences, 0)) . ' differed';
    printf("%s: %d inputs, %d kinds of outcome, %d crashed%s\n", $target->name, $tried, count($kinds), count($crashes), $differed);
    flush();
    return count($crashes);
}

$given = getopt('', ['seconds:', 'inputs:', 'seed:', 'only:', 'tests:', 'child:'], $rest);
$words = array_slice($argv, $rest);
$targets = fuzzTargets(new Seeds([dirname(__DIR__) . '/tests', ...(array) ($given['tests'] ?? [])]));
if (isset($given['child'])) {
    exit(array_column($targets, null, 'name')[$given['child']]->serve(...$words));
}
$targets = array_filter($targets, fn (Target $target) => preg_match('~' . ($given['only'] ?? '') . '~', $target->name));
$options = ['seed' => (int) ($given['seed'] ?? 1), 'inputs' => (int) ($given['inputs'] ?? PHP_INT_MAX)];
$options['seconds'] = (float) ($given['seconds'] ?? (isset($given['inputs']) ? INF : 60));
if (!$words || !$targets || $options['inputs'] < 1 || $options['seconds'] <= 0) {
    fwrite(STDERR, "Usage: fuzz.php [--seconds=N | --inputs=N] [--seed=N] [--only=REGEX] [--tests=DIRECTORY] EXECUTABLE [REFERENCE]\n");
    exit(2);
}
ini_set('memory_limit', '1G');
mkdir(scratch(''), 0700);
$crashes = array_sum(array_map(fn (Target $target) => fuzz($target, $options, $words[0], $words[1] ?? null), $targets));
array_map(unlink(...), glob(scratch('input*')));
$crashes || rmdir(scratch(''));
exit($crashes ? 1 : 0);
