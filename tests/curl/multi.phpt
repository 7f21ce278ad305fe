--TEST--
Several transfers at once, with shared cookies
--FILE--
<?php
require __DIR__ . '/server.inc';
$share = curl_share_init();
curl_share_setopt($share, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
curl_exec(request('/moved', [CURLOPT_SHARE => $share, CURLOPT_COOKIEFILE => '']));
$multi = curl_multi_init();
curl_multi_setopt($multi, CURLMOPT_MAX_HOST_CONNECTIONS, 1);
foreach (['/one', '/two', '/missing'] as $path) {
    curl_multi_add_handle($multi, $last = request($path, [CURLOPT_SHARE => $share, CURLOPT_COOKIEFILE => '', CURLOPT_FAILONERROR => true, CURLOPT_PRIVATE => $path]));
}
var_dump(curl_multi_add_handle($multi, $last), count(curl_multi_get_handles($multi)), (int) $last === spl_object_id($last));
unset($share);
do {
    curl_multi_exec($multi, $running);
    while ($done = curl_multi_info_read($multi)) {
        $results[curl_getinfo($done['handle'], CURLINFO_PRIVATE)] = [$done['result'], curl_errno($done['handle']), curl_multi_getcontent($done['handle'])];
        curl_multi_remove_handle($multi, $done['handle']);
    }
} while ($running && curl_multi_select($multi) >= 0);
ksort($results);
echo json_encode($results), "\n";
curl_multi_add_handle($multi, request('/abandoned'));
curl_multi_exec($multi, $running);
--EXPECT--
int(7)
int(3)
bool(true)
{"\/missing":[22,22,""],"\/one":[0,0,"GET \/one {\"cookie\":\"seen=1\"} "],"\/two":[0,0,"GET \/two {\"cookie\":\"seen=1\"} "]}
