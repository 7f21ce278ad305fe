--TEST--
Compiled joins convert objects in order, and free them on time
--FILE--
<?php
class Word {
    public function __construct(private string $text) {}
    public function __toString(): string { $GLOBALS['log'] .= "[$this->text]"; return $this->text; }
    public function __destruct() { $GLOBALS['log'] .= "~$this->text"; }
}
class Loud extends Word {}
class Calls { public function __construct(private Closure $run) {} public function __toString(): string { return ($this->run)(); } }
function word(string $text) { return new Word($text); }
function joins($part, $other) { return (string) $part . "<$part|$other>" . ($part . '!') . (1.5 . $other); }
function temporaries() { $word = word(...); return "{$word('a')}-{$word('b')}" . (word('c') . word('d')) . (word('e') . 1); }
function changed() { $later = 'old'; $part = new Calls(function () use (&$later) { return $later = 'new'; }); return "$part $later."; }
for ($i = 0; $i < 200; $i++) {
    $log = '';
    $text = joins($i % 2 ? new Word('w') : new Loud('l'), $i % 3 ? 2.5 : 'x') . temporaries() . changed();
}
echo "$text\n$log\n";
try {
    joins(new Calls(fn() => throw new Exception('thrown')), '');
} catch (Exception $exception) {
    echo $exception->getMessage(), ' in ', $exception->getTrace()[2]['function'], "\n";
}
try {
    joins('a', new stdClass);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
$fiber = new Fiber(fn() => print joins('a', new Calls(fn() => Fiber::suspend())) . "\n");
for ($fiber->start(), $i = 0; !$fiber->isTerminated(); $i++) $fiber->resume("r$i");
--EXPECT--
w<w|2.5>w!1.52.5a-bcde1new new.
[w][w][w]~w[a]~a[b]~b[c][d]~c~d[e]~e
thrown in joins
Object of class stdClass could not be converted to string
a<a|r0>a!1.5r1
