--TEST--
A snapshot accounts for all memory, keeps ids, never reuses one, and has no strings unless asked
--FILE--
<?php
class Kept {} class Early {} class Late {}
$path = tempnam(sys_get_temp_dir(), 'snapshot');
function ids(string $path, string $class): array {
    $file = json_decode(file_get_contents($path), true);
    $nodes = array_filter(array_chunk($file['nodes'], 6), fn ($node) => $file['strings'][$node[1]] === $class);
    return array_column($nodes, 2);
}
for ($i = 0; $i < 50; $i++) { $kept[] = new Kept; $early[] = new Early; }
$secrets = [strrev('yek-terces') => strrev('eulav-terces'), 'literal' => json_decode('[{"secret-field":[1]},{"secret-field":[1]},{"secret-field":[1]}]', true)];
Hathi\snapshot($path);
['heap_bytes' => $heap, 'stack_bytes' => $stacks] = Hathi\stats();
var_dump(array_sum(array_column(array_chunk(json_decode(file_get_contents($path), true)['nodes'], 6), 3)) === $heap + $stacks);
printf("%o\n", fileperms($path) & 0777);
var_dump(str_contains(file_get_contents($path), 'secret-'), str_contains(file_get_contents($path), '"literal"'));
[$keptIds, $earlyIds] = [ids($path, 'Kept'), ids($path, 'Early')];

// These take the blocks, and the object ids, of the early ones.
$early = [];
for ($i = 0; $i < 50; $i++) $late[] = new Late;
Hathi\snapshot($path, strings: true);
var_dump(count($keptIds), ids($path, 'Kept') === $keptIds, array_intersect(ids($path, 'Late'), [...$earlyIds, ...$keptIds]));
foreach (['key', 'value', 'field'] as $part) var_dump(str_contains(file_get_contents($path), "\"secret-$part\""));
unlink($path);

foreach (["$path/absent/file", sys_get_temp_dir(), ''] as $bad) {
    try { Hathi\snapshot($bad); } catch (RuntimeException | ValueError $error) { echo $error->getMessage(), "\n"; }
}
--EXPECTF--
bool(true)
600
bool(false)
bool(true)
int(50)
bool(true)
array(0) {
}
bool(true)
bool(true)
bool(true)
Cannot write the snapshot %s/absent/file: No such file or directory (os error 2)
Cannot write the snapshot %s: it is not a regular file
Hathi\snapshot(): Argument #1 ($path) must not be empty
