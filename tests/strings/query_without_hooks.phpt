--TEST--
http_build_query() takes properties as they are stored
--FILE--
<?php
class Filter {
    public $page = 1;
    public $label { get => 'virtual'; }
    public $size = 2 { get => $this->size * 2; }
}
echo http_build_query(new Filter()), "\n";
--EXPECT--
page=1&size=2
