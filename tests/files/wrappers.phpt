--TEST--
A class can stand behind a scheme
--FILE--
<?php
class Variable {
    public $context;
    static array $files = ['var://script' => '<?php return 42;'];
    private string $path;
    private int $at = 0;
    function stream_open($path) { $this->path = $path; self::$files[$path] ??= ''; return true; }
    function stream_read($count) { $part = substr(self::$files[$this->path], $this->at, 3); $this->at += strlen($part); return $part; }
    function stream_write($data) { self::$files[$this->path] .= $data; return strlen($data); }
    function stream_eof() { return $this->at >= strlen(self::$files[$this->path]); }
    function stream_stat() { return []; }
    function stream_set_option() { return false; }
    function stream_close() { echo "closed $this->path\n"; }
    function url_stat($path) { return isset(self::$files[$path]) ? ['mode' => 0100644, 'size' => strlen(self::$files[$path])] : false; }
}
stream_wrapper_register('var', 'Variable');
file_put_contents('var://a', "one\ntwo");
$stream = fopen('var://a', 'r');
var_dump(fgets($stream), is_file('var://a'), filesize('var://a'), file_exists('var://b'));
unset($stream);
var_dump(include 'var://script');
--EXPECT--
closed var://a
string(4) "one
"
bool(true)
int(7)
bool(false)
closed var://a
closed var://script
int(42)
