--TEST--
A proxy forwards to its instance, and is collected with it
--FILE--
<?php
class Service { public $calls = []; public $owner; function __destruct() { echo "destructed\n"; } }
$real = null;
$proxy = new ReflectionClass(Service::class)->newLazyProxy(function ($proxy) use (&$real) {
    $real = new Service;
    $real->owner = $proxy;
    return $real;
});
$proxy->calls[] = 'first';
echo json_encode($real->calls), "\n";
$proxy = $real = null;
gc_collect_cycles();
echo "done\n";
--EXPECT--
["first"]
destructed
done
