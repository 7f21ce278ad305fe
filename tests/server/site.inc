<?php
/** A server on a new directory with these files, which lasts until the test ends. */
final class Site
{
    public string $root;
    public string $address;
    private $process;
    private array $pipes = [];

    public function __construct(array $files, string ...$options)
    {
        mkdir($this->root = sys_get_temp_dir() . '/site' . getmypid());
        foreach ($files as $name => $code) {
            $this->write($name, $code);
        }
        $command = [PHP_BINARY, '-n', '-q', '-dopcache.enable=0', '-dhtml_errors=0', ...$options, '-S', '127.0.0.1:0', '-t', $this->root];
        $this->process = proc_open($command, [2 => ['pipe', 'w']], $this->pipes);
        preg_match('~http://([\d.:]+)~', fgets($this->pipes[2]), $match);
        $this->address = $match[1];
    }

    public function write(string $name, string $code): void
    {
        file_put_contents("$this->root/$name", "<?php $code");
    }

    /** Sends a request, and gives a function that waits for the response's body. */
    public function send(string $path, string $body = ''): Closure
    {
        $socket = stream_socket_client("tcp://$this->address");
        fwrite($socket, "POST /$path HTTP/1.1\r\nContent-Type: text/plain\r\nContent-Length: " . strlen($body) . "\r\n\r\n$body");
        return fn () => trim(str_replace($this->root, '', explode("\r\n\r\n", stream_get_contents($socket), 2)[1] ?? 'nothing'));
    }

    public function show(string ...$paths): void
    {
        foreach ($paths as $path) {
            echo $this->send($path)(), "\n";
        }
    }

    public function __destruct()
    {
        proc_terminate($this->process);
        exec('rm -r ' . escapeshellarg($this->root));
    }
}
