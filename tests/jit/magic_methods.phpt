--TEST--
Magic methods and hooks are called as in the interpreter
--FILE--
<?php
class Magic {
    private $data = ['a' => 1];
    public int $cents = 0;
    public int $whole { set { $this->cents = $value * 100; } }
    private function hidden() {}
    function __call($name, $arguments) { return $arguments[1] ?? false ? throw new Exception($name) : strlen($name) + count($arguments); }
    static function __callStatic($name, $arguments) { return static::class . $name . $arguments[0]; }
    function __get($name) { return $this->data[$name] ?? @$this->$name ?? -1; }
    function __set($name, $value) { if ($value === 19990) $this->$name = 'own'; else $this->data[$name] = $value; }
    function viaClass() { return Magic::missing(1); }
}
#[AllowDynamicProperties] class Open extends Magic {}
function run() {
    $object = new Open();
    for ($i = $total = 0; $i < 20000; $i++) {
        $object->b = $object->whole = $i;
        $object->whole = $i;
        $name = $i & 1 ? 'a' : 'z';
        $total += $object->missing($i) + $object->hidden() + $object->$name + $object->viaClass() + $object->cents;
        $last = [Open::other($i), $object->b, $object->missing(...)(1)];
        try { $object->fails($i, $i == 19999); } catch (Exception $e) { echo json_encode($e->getTrace()[0]['args']), "\n"; }
    }
    echo $total, json_encode($last), "\n";
}
run();
--EXPECT--
["fails",[19999,true]]
19999440000["Openother19999",19999,8]
