--TEST--
The server fills the superglobals, keeps sessions but no other state, and stays in its root
--FILE--
<?php
$top = sys_get_temp_dir() . '/site' . getmypid();
mkdir("$top/root", recursive: true);
file_put_contents("$top/secret.txt", 'secret');
symlink("$top/secret.txt", "$top/root/link.txt");
file_put_contents("$top/root/page.css", 'static');
file_put_contents("$top/router.php", '<?php if ($_SERVER["REQUEST_URI"] != "/routed") return false; http_response_code(201); echo PHP_SAPI;');
file_put_contents("$top/root/fail.php", '<?php ini_set("display_errors", 0); missing();');
file_put_contents("$top/root/index.php", '<?php
    class Counter { static $count = 0; }
    session_start();
    $_SESSION["visits"] = ($_SESSION["visits"] ?? 0) + 1;
    $file = $_FILES["f"] ?? null;
    echo json_encode([++Counter::$count, $_SESSION["visits"], $_SERVER["PATH_INFO"] ?? "", $_GET, $_POST, file_get_contents("php://input"),
        $file ? [$file["name"], is_uploaded_file($file["tmp_name"][0]), file_get_contents($file["tmp_name"][0])] : 0]);');
$command = [PHP_BINARY, '-n', '-q', "-dsession.save_path=$top", '-S', '127.0.0.1:0', '-t', "$top/root", "$top/router.php"];
$server = proc_open($command, [2 => ['pipe', 'w']], $pipes);
preg_match('~http://([\d.:]+)~', fgets($pipes[2]), $match);
$idle = stream_socket_client("tcp://$match[1]");
$ask = function (string $line, string $headers = '', string $body = '') use ($match) {
    $socket = stream_socket_client("tcp://$match[1]");
    $length = $body && !str_contains($headers, 'chunked') ? 'Content-Length: ' . strlen($body) . "\r\n" : '';
    fwrite($socket, "$line HTTP/1.1\r\nCookie: PHPSESSID=abc\r\n$headers$length\r\n$body");
    [$head, $body] = explode("\r\n\r\n", stream_get_contents($socket), 2);
    echo rtrim(substr($head, 9, 4) . (str_starts_with($body, '<!') ? '' : $body)), "\n";
};
$ask('GET /more/path?a[]=1&b.c=%20');
$ask('POST /', "Content-Type: application/x-www-form-urlencoded\r\nTransfer-Encoding: chunked\r\n", "2\r\na=\r\n1\r\n1\r\n0\r\n\r\n");
$ask('POST /', "Content-Type: multipart/form-data; boundary=B\r\n", "--B\r\nContent-Disposition: form-data; name=\"k\"\r\n\r\nv\r\n"
    . "--B\r\nContent-Disposition: form-data; name=\"f[]\"; filename=\"../a;b.txt\"\r\n\r\ndata\r\n--B--\r\n");
array_map($ask, ['GET /routed', 'GET /page.css', 'HEAD /page.css', 'PUT /page.css', 'GET /fail.php', 'GET /link.txt', 'GET']);
$ask('GET /' . str_repeat('a', 100000));
$ask('GET /', 'X: ' . str_repeat('a', 100000) . "\r\n");
$ask('POST /', "Content-Length: 99999999999\r\n");
$ask('POST /', "Content-Length: -1\r\n");
file_put_contents("$top/root/index.php", '<?php header("Location: /page.css");');
echo file_get_contents("http://$match[1]/"), "\n";
unlink("$top/root/index.php");
array_map($ask, ['GET /../secret.txt', 'GET /%2e%2e%2fsecret.txt', 'GET /page.css%00']);
proc_terminate($server);
exec('rm -r ' . escapeshellarg($top));
--EXPECT--
200 [1,1,"\/more\/path",{"a":["1"],"b_c":" "},[],"",0]
200 [1,2,"",[],{"a":"1"},"a=1",0]
200 [1,3,"",[],{"k":"v"},"",[["a;b.txt"],true,"data"]]
201 cli-server
200 static
200
405
500
404
400
414
431
413
400
static
404
404
404
