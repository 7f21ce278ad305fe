--TEST--
URLs and query strings
--FILE--
<?php
foreach (['https://u:p@host:81/a/b?x=1#top', '//host/a', 'host:80', 'mailto:a@b.c', '/a:1?b', 'http:///x', 'file:///etc'] as $url) {
    echo json_encode(parse_url($url), JSON_UNESCAPED_SLASHES), "\n";
}
echo urlencode('a b~/'), ' ', rawurlencode('a b~/'), ' ', urldecode('a+%41%'), "\n";
echo http_build_query(['a' => [1, 'k' => false], 5 => 'x y', 'n' => null], 'n_'), "\n";
parse_str('a[]=1&a[]=2&b[x][y]=3&c.d=4&e', $parsed);
echo json_encode($parsed), "\n";
--EXPECT--
{"scheme":"https","host":"host","port":81,"user":"u","pass":"p","path":"/a/b","query":"x=1","fragment":"top"}
{"host":"host","path":"/a"}
{"host":"host","port":80}
{"scheme":"mailto","path":"a@b.c"}
{"path":"/a:1","query":"b"}
false
{"scheme":"file","path":"/etc"}
a+b%7E%2F a%20b~%2F a A%
a%5B0%5D=1&a%5Bk%5D=0&n_5=x+y
{"a":["1","2"],"b":{"x":{"y":"3"}},"c_d":"4","e":""}
