--TEST--
Destroying a suspended fiber runs finally blocks but no catch, under a built-in too
--FILE--
<?php
$body = function () { try { Fiber::suspend(); } catch (Throwable) { echo "caught\n"; } finally { echo "finally\n"; } };
foreach ([$body, fn() => array_map($body, [1])] as $callback) {
    $fiber = new Fiber($callback);
    $fiber->start();
    $fiber = null;
    echo "gone\n";
}
--EXPECT--
finally
gone
finally
gone
