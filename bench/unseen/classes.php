<?php
// Laminas Code: builds classes from descriptions and writes them out as PHP.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Laminas/Code/autoload.php';

use Laminas\Code\Generator\{ClassGenerator, DocBlockGenerator, MethodGenerator, ParameterGenerator, PropertyGenerator};
use Laminas\Code\Generator\DocBlock\Tag\ParamTag;

const FIELDS = ['id' => ['int', 0], 'name' => ['?string', null], 'tags' => ['array', ['new', 'rank' => 1]], 'price' => ['int|float', 1.5]];

$size = (int) ($argv[1] ?? 8000);

$checksum = 0;
for ($n = 0; $n < $size; $n++) {
    $class = new ClassGenerator("Record$n", 'Shop\Records', extends: 'Shop\Record', interfaces: ['JsonSerializable']);
    $class->addUse('Shop\Record')->addConstant('VERSION', $n);
    foreach (FIELDS as $name => [$type, $default]) {
        $class->addProperty($name, $default, PropertyGenerator::FLAG_PRIVATE);
        $comment = new DocBlockGenerator("Changes the $name of record $n.", tags: [new ParamTag($name, [$type], 'The new value')]);
        $setter = new MethodGenerator('set' . ucfirst($name), [new ParameterGenerator($name, $type)], docBlock: $comment);
        $class->addMethodFromGenerator($setter->setBody("\$this->$name = \$$name;\nreturn \$this;")->setReturnType('static'));
    }
    $checksum = crc32($checksum . $class->generate());
}
echo $checksum, "\n";
