--TEST--
An object that encodes itself while it is being encoded is a recursion
--FILE--
<?php
class Mirror implements JsonSerializable {
    function jsonSerialize(): mixed { return [json_encode($this), json_last_error_msg()]; }
}
echo json_encode(new Mirror), "\n";
--EXPECT--
[false,"Recursion detected"]
