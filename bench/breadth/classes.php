<?php
// SPL, dates and Reflection.

require __DIR__ . '/../cases.php';

time_cases(<<<'CASES'
Exception: (new RuntimeException('Failed'))->getMessage()
ErrorException: (new ErrorException('Failed', 0, E_NOTICE, $path, 7))->getLine()
iterator_to_array(new ArrayIterator($map))
iterator_count(new ArrayIterator($ints))
ArrayIterator: $r = 0; foreach (new ArrayIterator($ints) as $n) $r += $n;
ArrayObject: $o = new ArrayObject(); foreach ($words as $w) $o[$w] = isset($o[$w]); $r = count($o);
CallbackFilterIterator: iterator_count(new CallbackFilterIterator(new ArrayIterator($ints), fn ($n) => $n & 1))
RecursiveIteratorIterator: iterator_count(new RecursiveIteratorIterator(new RecursiveArrayIterator($rows)))
SplQueue: $q = new SplQueue(); foreach ($ints as $n) $q->enqueue($n); while (!$q->isEmpty()) $r = $q->dequeue();
SplStack: $q = new SplStack(); foreach ($ints as $n) $q->push($n); foreach ($q as $r);
SplMinHeap: $h = new SplMinHeap(); foreach ($ints as $n) $h->insert($n); while (!$h->isEmpty()) $r = $h->extract();
SplPriorityQueue: $h = new SplPriorityQueue(); foreach ($ints as $n) $h->insert($n, $n); while (count($h)) $r = $h->extract();
SplFixedArray: $f = new SplFixedArray($count); foreach ($ints as $i => $n) $f[$i] = $n; $r = 0; for ($i = 0; $i < $count; $i++) $r += $f[$i];
SplObjectStorage: $s = new SplObjectStorage(); foreach ($ints as $n) $s[$o = new stdClass()] = $n; $r = isset($s[$o]) + $s[$o];
WeakMap: $m = new WeakMap(); $m[$object] = 1; $r = $m[$object];
WeakReference: WeakReference::create($object)->get()
SplFileInfo: (new SplFileInfo($path))->getExtension()
date('Y-m-d H:i:s', 1700000000)
gmdate(DATE_RFC2822, 1700000000)
mktime(1, 2, 3, 4, 5, 2024)
strtotime('2024-03-10 12:30:45')
strtotime-relative: strtotime('next monday', 1700000000)
date_default_timezone_get()
~DateTime-now: new DateTime()
DateTimeImmutable: new DateTimeImmutable('2024-03-10T12:30:45+02:00')
DateTimeZone: new DateTimeZone('Europe/Oslo')
DateInterval: new DateInterval('P1DT2H')
DateTime::createFromFormat: DateTime::createFromFormat('Y-m-d H:i', '2024-03-10 12:30')
DateTime::format: $date->format('Y-m-d\TH:i:s.uP')
DateTime::modify: $date->modify('+1 day')
DateTime::add: $date->add($interval)
DateTime::diff: $date->diff($date->setDate(2020, 1, 2))->days
DateTime::setTimezone: $date->setTimezone($zone)
DateTime::getTimestamp: $date->getTimestamp()
ReflectionClass: new ReflectionClass($class)
ReflectionClass::getName: $reflector->getName()
ReflectionClass::getShortName: $reflector->getShortName()
ReflectionClass::getMethods: $reflector->getMethods()
ReflectionClass::getProperties: $reflector->getProperties()
ReflectionClass::getConstructor: $reflector->getConstructor()
ReflectionClass::hasMethod: $reflector->hasMethod('move')
ReflectionClass::implementsInterface: $reflector->implementsInterface('Shape')
ReflectionClass::newInstanceArgs: $reflector->newInstanceArgs([1, 2.0])
ReflectionClass::getAttributes: $reflector->getAttributes()[0]->newInstance()
ReflectionObject: (new ReflectionObject($object))->hasProperty('x')
ReflectionMethod: new ReflectionMethod($class, 'move')
ReflectionMethod::invoke: $method->invoke($object, 1)
ReflectionMethod::getDocComment: $method->getDocComment()
ReflectionMethod::getParameters: $method->getParameters()[1]->getType()->getName()
ReflectionFunction: (new ReflectionFunction($closure))->getNumberOfParameters()
ReflectionProperty::getValue: $property->getValue($object)
ReflectionProperty::setValue: $property->setValue($object, ['a'])
CASES);
