--TEST--
A name may mean something else in each request
--FILE--
<?php
require __DIR__ . '/site.inc';
foreach (['', 'jit'] as $stress) {
    $site = null;
    $site = new Site([
        'shared.php' => 'namespace App; class Child extends \Base { function name() { return parent::name() . static::KIND; } }
            function show($object) { $helper = "helper"; return [helper(), $helper(), strlen("abc"), PHP_EOL === "\n", (new Child)->name(), $object instanceof \Extra]; }
            for ($i = 0; $i < 3; $i++) $shown = show($object);
            echo json_encode($shown);',
        'a.php' => 'class Base { const KIND = 1; function name() { return "a"; } } function helper() { return "first"; } $object = new Base; require "shared.php";',
        'b.php' => 'namespace App { function strlen($text) { return -1; } const PHP_EOL = ""; }
            namespace { class Base { const KIND = 2; function name() { return "b"; } } class Extra {} function helper() { return "second"; }
            $object = new Extra; require "shared.php"; }',
        'none.php' => 'class Base { const KIND = 3; function name() {} } $object = null; try { require "shared.php"; } catch (Error $error) { echo $error->getMessage(); }',
        'eval.php' => 'eval("class Made { static \$count = 0; const FROM = $_GET[n]; }"); echo Made::FROM, ++Made::$count;',
    ], "-dhathi.stress=$stress");
    $site->show('a.php', 'a.php', 'b.php', 'b.php', 'a.php', 'none.php', 'b.php', 'a.php', 'eval.php?n=1', 'eval.php?n=1', 'eval.php?n=2');
}
--EXPECT--
["first","first",3,true,"a1",false]
["first","first",3,true,"a1",false]
["second","second",-1,false,"b2",true]
["second","second",-1,false,"b2",true]
["first","first",3,true,"a1",false]
Call to undefined function App\helper()
["second","second",-1,false,"b2",true]
["first","first",3,true,"a1",false]
11
11
21
["first","first",3,true,"a1",false]
["first","first",3,true,"a1",false]
["second","second",-1,false,"b2",true]
["second","second",-1,false,"b2",true]
["first","first",3,true,"a1",false]
Call to undefined function App\helper()
["second","second",-1,false,"b2",true]
["first","first",3,true,"a1",false]
11
11
21
