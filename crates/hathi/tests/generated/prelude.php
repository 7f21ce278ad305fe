<?php
// What every generated program starts with. OBSERVES says whether ids and destructors are recorded, which they cannot be
// where the collector's timing would show.

function describe(mixed $value, int $depth = 2): string
{
    if (is_array($value) || is_object($value) && !$value instanceof Closure) {
        $text = is_array($value) ? count($value) . '[' : $value::class . (OBSERVES ? spl_object_id($value) : '') . '{';
        foreach ($depth ? array_slice((array) $value, 0, 6, true) : [] as $key => $item) {
            $text .= "$key=" . describe($item, $depth - 1) . ',';
        }
        return $text;
    }
    return is_object($value) ? 'closure' : var_export($value, true);
}

function note(mixed ...$values): void
{
    $text = describe($values, 3);
    $GLOBALS['digest'] = crc32($GLOBALS['digest'] . $text);
    if (isset($GLOBALS['argv'][2])) {
        echo $text, "\n";
    }
}

function caught(Throwable $error): void
{
    note($error->getMessage(), $error->getLine(), array_column($error->getTrace(), 'line'));
}

function pause(mixed $value): mixed
{
    return Fiber::getCurrent() ? Fiber::suspend($value) : $value;
}

interface Measured
{
    public function size(int $n = 1): int;
}

class Node implements Measured
{
    public const STEP = 3;

    public static array $shared = [];
    public static int $total = 0;

    public array $list = [];
    public ?Node $next = null;
    public float $ratio = 0.5;
    protected string $text = 'node';
    public int $late;
    public int $halves { get => $this->count >> 1; set { $this->count = $value * 2; } }

    public function __construct(public int $count = 0, public $any = null) {}

    public static function make(int $count): static
    {
        return new static($count + static::STEP);
    }

    public function size(int $n = 1): int
    {
        return $this->count % 1000 + $n;
    }

    public function text(): string
    {
        return $this->text;
    }

    public function add($item): static
    {
        $this->list[] = $item;
        $this->text .= 'x';
        self::$total++;
        return $this;
    }

    public function with(?Node $next): Node
    {
        $copy = new Node($this->count, $this->any);
        $copy->next = $next;
        return $copy;
    }
}

class Leaf extends Node
{
    public const STEP = 5;

    public function size(int $n = 1): int
    {
        return parent::size($n) ^ 7;
    }
}

final class Loud extends Node
{
    public function __destruct()
    {
        if (OBSERVES) {
            note('gone', $this->count, debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS)[0]['line'] ?? 0);
        }
    }
}

class Magic extends Node implements ArrayAccess
{
    public function __get($name) { return strlen($name); }
    public function __isset($name) { return $name === 'missing'; }
    public function __call($name, $arguments) { return count($arguments); }
    public static function __callStatic($name, $arguments) { return strlen($name) + count(func_get_args()[1]); }
    public function __toString() { return "magic$this->count"; }
    public function offsetExists($key): bool { return $key === 0; }
    public function offsetGet($key): mixed { return $this->count; }
    public function offsetSet($key, $value): void { $this->any = $value; }
    public function offsetUnset($key): void { $this->any = null; }
}

class Bag
{
    private array $data = ['name' => 'bag'];

    public function __get($name) { return $this->data[$name] ?? $this->$name; }
    public function __set($name, $value) { $this->data[$name] = $value; }
    public function __isset($name) { return isset($this->data[$name]); }
}

final readonly class Point
{
    public function __construct(public float $x, public float $y) {}

    public function plus(Point $other): self
    {
        return new Point($this->x + $other->x, $this->y - $other->y);
    }
}

function pair($first, $second = 2): array
{
    return [$first, $second];
}

function bump(int &$n, ?array &$list = null): int
{
    $list[] = $n;
    return $n++;
}

function total(int $first, int ...$others): int
{
    foreach ($others as $other) {
        $first += $other % 100;
    }
    return $first + count($others);
}

function rest($first, ...$others): array
{
    $others[] = func_num_args();
    return $first ? $others : func_get_args();
}

function through(array $first, Generator $second): Generator
{
    yield from array_slice($first, 0, 3);
    yield from $second;
}

function echoes(): Generator
{
    for ($last = null;; $last = pair(yield $last, yield));
}

function items(iterable $source): Generator
{
    foreach ($source as $key => $item) {
        yield $key => $item;
    }
}

$digest = 0;
set_error_handler(function (int $level, string $message, string $file, int $line): bool {
    note($message, $line);
    return true;
});
