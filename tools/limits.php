<?php
// Tries inputs that are deep or long at growing sizes, under a cap on memory and processor time, and prints the seconds and
// megabytes of each size, and how the last one ended. It fails if one crashes or passes the cap.
//
//     hathi tools/limits.php [--sizes=10000,100000,1000000] [--only=REGEX] EXECUTABLE

require __DIR__ . '/sweep/arguments.php';
require __DIR__ . '/sweep/children.php';
require __DIR__ . '/limits/cases.php';

function tryCase(string $source, int $n): void
{
    register_shutdown_function(function () {
        echo ' ', strtok(error_get_last()['message'] ?? '', "\n"), END_OF_TRIAL;
        printf('%.2f s %d MB', processorSeconds(), getrusage()['ru_maxrss'] >> 10);
    });
    try {
        $result = eval("return $source;");
        echo is_string($result) && strlen($result) < 40 ? $result : get_debug_type($result);
    } catch (Throwable $thrown) {
        echo $thrown::class, ': ', $thrown->getMessage();
    }
}

$given = getopt('', ['sizes:', 'only:', 'child:'], $rest);
if (isset($given['child'])) {
    exit(tryCase(CASES[$given['child']], (int) $argv[$rest]) ?? 0);
}
if (!isset($argv[$rest])) {
    fwrite(STDERR, "Usage: limits.php [--sizes=N,N] [--only=REGEX] EXECUTABLE\n");
    exit(2);
}
[$names, $failed] = [preg_grep('~' . ($given['only'] ?? '') . '~', array_keys(CASES)), 0];
foreach ($names as $name) {
    printf('%-30s', $name);
    foreach (explode(',', $given['sizes'] ?? '10000,100000,1000000') as $size) {
        $command = [...runtime($argv[$rest]), '-dmemory_limit=512M', '-ddisplay_errors=0', __FILE__, "--child=$name", $size];
        [$printed, $status] = runTrials(1, fn () => $command, end: null)->current();
        [$outcome, $cost] = explode(END_OF_TRIAL, $printed) + [1 => ''];
        printf('%16s', $status === null ? $cost : "STATUS $status");
        if ($status !== null) {
            $failed++;
            break;
        }
    }
    echo '  ', substr(strtr($outcome, "\n", ' '), 0, 110), "\n";
    flush();
}
printf("%d cases, %d failed\n", count($names), $failed);
exit($failed ? 1 : 0);
