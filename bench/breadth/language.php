<?php
// The constructs of the language.

require __DIR__ . '/../cases.php';

class Bag
{
    private array $data = ['a' => 1];

    public function __get($name) { return $this->data[$name]; }
    public function __set($name, $value) { $this->data[$name] = $value; }
    public function __isset($name) { return isset($this->data[$name]); }
    public function __call($name, $arguments) { return $arguments[0]; }
    public static function __callStatic($name, $arguments) { return $arguments[0]; }
    public function __invoke($n) { return $n + 1; }
    public function __toString() { return 'bag'; }
}

class Account
{
    const LIMITS = ['low' => 1, 'high' => 9];
    public static int $opened = 0;
    public static array $known = [];
    public array $history = [];
    public int $cents = 0;
    public int $whole { get => intdiv($this->cents, 100); set { $this->cents = $value * 100; } }

    public static function open(): static { static::$opened = 1; return new static(); }
    public static function twice(int $n): int { return 2 * $n; }
    public function pay(int $amount = 1, int $fee = 2): int { return $amount + $fee; }
    public function &ledger(): array { return $this->history; }
}

final class Savings extends Account
{
    public function pay(int $amount = 1, int $fee = 2): int { return parent::pay($amount, $fee) - 1; }
}

final readonly class Money
{
    public function __construct(public int $amount, public string $currency) {}
}

class Copied { public int $copies = 0; public function __clone() { $this->copies++; } }
class Closing { public static int $last = 0; public function __construct(private int $n) {} public function __destruct() { self::$last = $this->n; } }

class Row implements ArrayAccess, Countable, IteratorAggregate
{
    public function __construct(private array $cells = []) {}
    public function offsetGet($key): mixed { return $this->cells[$key]; }
    public function offsetSet($key, $value): void { $this->cells[$key] = $value; }
    public function offsetExists($key): bool { return isset($this->cells[$key]); }
    public function offsetUnset($key): void { unset($this->cells[$key]); }
    public function count(): int { return count($this->cells); }
    public function getIterator(): Generator { yield from $this->cells; }
}

class Steps implements Iterator
{
    private int $at = 0;

    public function __construct(private int $end) {}
    public function current(): mixed { return $this->at; }
    public function key(): mixed { return $this->at; }
    public function next(): void { $this->at++; }
    public function rewind(): void { $this->at = 0; }
    public function valid(): bool { return $this->at < $this->end; }
}

enum Level: int { case Low = 1; case High = 2; public function label(): string { return $this->name; } }

$shared = 1;
function read_global(): int { global $shared; return $shared; }
function remember(int $n): int { static $last = 0; return $last = $n; }
function first(...$all) { return $all[0]; }
function typed_sum(int $start, int ...$rest): int { foreach ($rest as $n) $start += $n; return $start; }
function one($a) { return $a; }
function three($a, $b, $c) { return $a + $b + $c; }
function bump(int &$n): void { $n++; }
function fail(int $depth): never { $depth ? fail($depth - 1) : throw new RuntimeException('Failed'); }
function each_of(array $all): Generator { foreach ($all as $key => $one) yield $key => $one; }
function nested(array $all): Generator { yield from each_of($all); }
function summing(): Generator { for ($sum = 0;; $sum += yield $sum); }

time_cases(<<<'CASES'
integers: $r = 0; foreach ($ints as $n) $r = ($r * 31 + $n) % 1000003 ^ $n >> 2;
floats: $r = 0.0; foreach ($ints as $n) $r = $r / 2 + $n * 1.5;
power: $r = 0; foreach ($ints as $n) $r += $n ** 2;
numeric-string: $r = 0; foreach ($ints as $n) $r += $n + $digits;
casts: $r = 0; foreach ($ints as $n) $r += (int) (string) $n + (int) ($n / 3);
array-cast: $r = 0; foreach ($ints as $n) $r += count((array) $n) + count((array) $ints);
object-cast: foreach ($rows as $row) $r = ((object) $row)->id;
loose-equality: $r = 0; foreach ($words as $w) $r += $w == $word ? 1 : 2;
array-equality: $r = 0; foreach ($rows as $row) $r += $row == $rows[0] ? 1 : 2;
concatenation: foreach ($words as $w) $r = $w . ', ' . $word;
interpolation: foreach ($rows as $row) $r = "$row[id]: {$row['name']}!";
float-to-string: foreach ($rows as $row) $r = "$row[score] m";
append: $r = ''; foreach ($words as $w) $r .= $w;
string-index: $r = 0; for ($i = 0, $end = strlen($text); $i < $end; $i++) if ($text[$i] === ' ') $r++;
string-write: $r = $text; foreach ($ints as $i => $n) $r[$i] = 'x';
switch: $r = 0; foreach ($words as $w) switch ($w) { case 'lorem0': $r++; break; case 'sit3': $r--; break; default: $r += 2; }
match: $r = 0; foreach ($ints as $n) $r += match (true) { $n < 100 => 1, $n < 500 => 2, default => 3 };
push: $r = []; foreach ($ints as $n) $r[] = $n;
string-keys: $r = []; foreach ($words as $w) $r[$w] = ($r[$w] ?? 0) + 1;
sparse-keys: $r = []; foreach ($ints as $n) $r[$n] = true;
grouping: $r = []; foreach ($rows as $row) $r[$row['name']][] = $row['id'];
coalescing-assignment: $r = []; foreach ($words as $i => $w) $r[$w] ??= $i;
unset: $r = $map; foreach ($map as $key => $w) unset($r[$key]);
copy-on-write: foreach ($rows as $r) $r['id'] = 0;
literal: foreach ($ints as $n) $r = ['id' => $n, 'pair' => [$n, $word]];
computed-keys: foreach ($words as $w) $r = [$w => 1, 'other' => 2];
spread: foreach ($rows as $row) $r = [0, ...$row['tags']];
union: foreach ($rows as $row) $r = $row + ['extra' => 1];
destructuring: foreach ($rows as ['id' => $id, 'tags' => [$a, $b]]) [$a, $r] = [$b, $id];
foreach-keys: $r = 0; foreach ($map as $key => $w) $r += strlen($key);
foreach-reference: $r = $ints; foreach ($r as &$n) $n++; unset($n);
foreach-object: $r = 0; foreach ($ints as $n) foreach ($object as $v) $r += $v;
element-reference: $r = []; foreach ($words as $w) { $slot = &$r[$w]; $slot = 1; } unset($slot);
global: $r = 0; foreach ($ints as $n) $r += read_global();
GLOBALS: $r = 0; foreach ($ints as $n) $r += $GLOBALS['shared'];
static-variable: foreach ($ints as $n) $r = remember($n);
variable-variable: $name = 'n'; foreach ($ints as $n) $r = $$name;
call: $r = 0; foreach ($ints as $n) $r = three($r, $n, 1);
by-reference: $r = 0; foreach ($ints as $n) bump($r);
variadic: foreach ($ints as $n) $r = first($n, 2, 3);
typed-variadic: foreach ($ints as $n) $r = typed_sum($n, 2, 3);
surplus-arguments: foreach ($ints as $n) $r = one($n, 2);
spread-arguments: $all = [1, 2, $int]; foreach ($ints as $n) $r = three(...$all);
named-arguments: $a = new Account(); foreach ($ints as $n) $r = $a->pay(fee: $n);
string-callee: foreach ($words as $w) $r = $function($w);
array-callee: $f = [$object, 'move']; foreach ($ints as $n) $r = $f($n);
computed-method: $name = 'move'; foreach ($ints as $n) $r = $object->$name($n);
closure-call: foreach ($ints as $n) $r = $closure($n);
closure-creation: $r = []; foreach ($ints as $n) $r[] = fn () => $n; $r = count($r);
first-class-callable: foreach ($ints as $n) $r = $object->move(...); $r = $r(1);
pipe: foreach ($words as $w) $r = $w |> strtoupper(...) |> one(...);
closure-binding: $f = fn () => $this->x; foreach ($ints as $n) $r = Closure::bind($f, $object, Point::class)();
new: $r = []; foreach ($ints as $n) $r[] = new Money($n, 'EUR'); $r = count($r);
new-by-name: foreach ($ints as $n) $r = new $class($n);
new-static: foreach ($ints as $n) $r = $n & 1 ? Account::open() : Savings::open();
anonymous-class: foreach ($ints as $n) $r = (new class ($n) { public function __construct(public int $n) {} })->n;
clone: foreach ($ints as $n) $r = clone $object;
__clone: $r = new Copied(); foreach ($ints as $n) $r = clone $r;
clone-with: foreach ($ints as $n) $r = clone($object, ['x' => $n]);
__destruct: foreach ($ints as $n) $r = new Closing($n);
polymorphic-call: $all = [new Account(), new Savings()]; $r = 0; foreach ($ints as $n) $r += $all[$n & 1]->pay($n);
static-call: $r = 0; foreach ($ints as $n) $r += Account::twice($n);
static-call-by-name: $name = 'Savings'; $r = 0; foreach ($ints as $n) $r += $name::twice($n);
static-property: foreach ($words as $w) $r = Account::$known[$w] ??= 1;
class-constant: $r = 0; foreach ($ints as $n) $r += Account::LIMITS[$n & 1 ? 'low' : 'high'] + $object::ORIGIN;
property: $r = new Account(); foreach ($ints as $n) { $r->cents += $n; $r->history[] = $n; }
computed-property: $name = 'x'; $r = 0; foreach ($ints as $n) $r += $object->$name;
returned-reference: $a = new Account(); foreach ($ints as $n) { $r = &$a->ledger(); $r[] = $n; }
stdClass: foreach ($ints as $n) { $r = new stdClass(); $r->id = $n; $r->name = $word; $r->id++; }
nullsafe: $r = 0; foreach ($ints as $n) $r += ($n & 1 ? $object : null)?->x ?? 0;
instanceof: $r = 0; foreach ($ints as $n) $r += (int) ($object instanceof Shape) + (int) ($object instanceof $class);
hooks: $a = new Account(); foreach ($ints as $n) { $a->whole = $n; $r = $a->whole; }
__get: $b = new Bag(); $r = 0; foreach ($ints as $n) $r += $b->a;
__set: $r = new Bag(); foreach ($ints as $n) $r->a = $n;
__isset: $b = new Bag(); foreach ($ints as $n) $r = $b->a ?? $b->b ?? 0;
__call: $b = new Bag(); foreach ($ints as $n) $r = $b->missing($n);
__callStatic: foreach ($ints as $n) $r = Bag::missing($n);
__invoke: $b = new Bag(); foreach ($ints as $n) $r = $b($n);
__toString: $b = new Bag(); foreach ($words as $w) $r = "$w in $b";
ArrayAccess: $o = new Row(); foreach ($words as $w) $o[$w] = ($o[$w] ?? 0) + 1; $r = count($o);
Iterator: $r = 0; foreach (new Steps($count) as $key => $n) $r += $n;
IteratorAggregate: $r = 0; foreach (new Row($ints) as $n) $r += $n;
enum: foreach ($ints as $n) $r = match (Level::from(1 + ($n & 1))) { Level::Low => Level::High->label(), Level::High => 'low' };
generator: $r = 0; foreach (each_of($ints) as $n) $r += $n;
yield-from: $r = 0; foreach (nested($ints) as $n) $r += $n;
generator-methods: $r = 0; for ($g = each_of($ints); $g->valid(); $g->next()) $r += $g->current();
generator-send: $g = summing(); foreach ($ints as $n) $r = $g->send($n);
fiber: $f = new Fiber(function () use ($ints) { foreach ($ints as $n) Fiber::suspend($n); }); $r = $f->start(); while (!$f->isTerminated()) $r += $f->resume();
throw: try { fail(3); } catch (RuntimeException $e) { $r = $e->getMessage(); }
finally: foreach ($ints as $n) try { $r = one($n); } finally { $r++; }
silence: foreach ($words as $w) $r = @$map[$w];
echo: ob_start(); foreach ($ints as $n) echo $n, ' '; $r = ob_get_clean();
CASES);
