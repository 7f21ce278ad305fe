--TEST--
An element stands in for a declared property that has been unset
--FILE--
<?php
final class Settings extends ArrayObject {
    public $colour = 'declared';
}
$settings = new Settings(['colour' => 'element'], ArrayObject::ARRAY_AS_PROPS);
for ($seen = [], $i = 0; $i < 200; $i++) {
    if ($i == 150) unset($settings->colour);
    $seen[] = isset($settings->colour) . ' ' . ($settings->colour ?? 'none');
}
print_r(array_count_values($seen));
--EXPECT--
Array
(
    [1 declared] => 150
    [1 element] => 50
)
