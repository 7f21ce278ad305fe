<?php
// Reading, compiling and linking a tree of files, of which each round has its own since a class is declared only once.

require __DIR__ . '/../measure.php';

function source(string $namespace, int $number): string
{
    $methods = implode(array_map(fn ($method) => <<<PHP

        /** @param array<string, mixed> \$options */
        public function handle$method(string \$name, array \$options = [], ?Part0 \$next = null): string
        {
            foreach (\$options as \$key => \$value) {
                if (!isset(\$this->seen[\$key]) && \$value !== self::LIMIT + $method) {
                    \$this->seen[\$key] = array_map(static fn (\$item) => "{\$name}: {\$item}", (array) \$value);
                }
            }
            try {
                return \$next?->handle$method(trim(\$name), ['depth' => count(\$options)]) ?? sprintf('%s/%d', \$name, $number);
            } catch (\LogicException \$failure) {
                throw new \RuntimeException('Cannot handle ' . \$name, previous: \$failure);
            }
        }
    PHP, range(1, 8)));
    $parent = $number % 4 ? 'extends Part' . ($number - 1) : '';
    return "<?php namespace $namespace; class Part$number $parent { const LIMIT = $number; protected array \$seen = []; $methods }";
}

mkdir($folder = sys_get_temp_dir() . '/breadth-' . bin2hex(random_bytes(8)));
foreach (['small' => 5, 'large' => (int) getenv('BENCH_SIZE') ?: 1000] as $size => $count) {
    $times = [];
    foreach (range(1, 3) as $round) {
        $files = array_map(fn ($number) => "$folder/$size-$round-$number.php", range(0, $count - 1));
        array_walk($files, fn ($file, $number) => file_put_contents($file, source("$size$round", $number)));
        $start = hrtime(true);
        foreach ($files as $file) {
            require $file;
        }
        $times[] = hrtime(true) - $start;
        array_map(unlink(...), $files);
    }
    echo (new ("{$size}1\\Part3"))->handle8('a', ['b' => 'c'], new ("{$size}1\\Part3")), "\n";
    report("require/$size", min($times));
}
rmdir($folder);
