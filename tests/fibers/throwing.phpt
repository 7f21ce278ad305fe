--TEST--
An exception thrown into a fiber has a trace through its resumer
--FILE--
<?php
function wait() { try { Fiber::suspend(); } catch (LogicException $e) { throw new Exception('outer', 0, $e); } }
$fiber = new Fiber('wait');
$fiber->start();
try { $fiber->throw(new LogicException('inner')); } catch (Exception $e) {
    echo $e->getPrevious()->getMessage(), ' ', implode(' ', array_column($e->getTrace(), 'function')), "\n";
}
try { $fiber->resume(); } catch (FiberError $e) { echo $e->getMessage(), "\n"; }
try { $fiber->getReturn(); } catch (FiberError $e) { echo $e->getMessage(), "\n"; }
--EXPECT--
inner wait throw
Cannot resume a fiber that is not suspended
Cannot get fiber return value: The fiber threw an exception
