--TEST--
Offsets, hooks, __get, __toString and iterators are called as often as on PHP
--FILE--
<?php
class Bag implements ArrayAccess, Iterator {
    public int $calls = 0;
    private array $items = [1, 2];
    private int $at = 0;
    public int $twice { get { $this->calls++; return $this->items[0] * 2; } }
    function offsetGet($key): mixed { $this->calls++; return $this->items[$key] ?? throw new Exception("no $key"); }
    function offsetSet($key, $value): void { $this->calls++; $this->items[$key] = $value; }
    function offsetExists($key): bool { $this->calls++; return $key < 2; }
    function offsetUnset($key): void {}
    function __get($name) { $this->calls++; return strlen($name); }
    function __toString() { $this->calls++; return "bag$this->at"; }
    function rewind(): void { $this->at = 0; }
    function valid(): bool { $this->calls++; return $this->at < 2; }
    function &current(): mixed { return $this->items[$this->at]; }
    function key(): mixed { return "k$this->at"; }
    function next(): void { $this->at++; }
}
function run(Bag $bag, &$sum) {
    for ($i = 0; ; $i++) {
        $bag[0] = $i;
        $sum += $bag[$i < 6000 ? $i & 1 : 2] + isset($bag[$i % 3]) + $bag->twice + $bag->missing + strlen((string) $bag);
        foreach ($bag as $key => $value) $sum += ++$value + strlen($key);
    }
}
try { run($bag = new Bag, $sum); } catch (Exception $e) { echo $e->getMessage(), ' in ', $e->getTrace()[0]['function'], " $sum $bag->calls"; }
--EXPECT--
no 2 in offsetGet 63112000 54002
