--TEST--
Classes show their members
--FILE--
<?php
abstract class Base {
    protected const int LIMIT = 3;
    public function __construct(public readonly int|string $id = self::LIMIT, ?Base &...$rest) {}
    abstract protected function run(): static;
}
echo new ReflectionClass('Base');
$parameter = new ReflectionParameter(['Base', '__construct'], 'id');
var_dump($parameter->getDefaultValue(), $parameter->getDefaultValueConstantName(), count($parameter->getType()->getTypes()));
--EXPECTF--
Class [ <user> abstract class Base ] {
  @@ %s 2-6

  - Constants [1] {
    Constant [ protected int LIMIT ] { 3 }
  }

  - Static properties [0] {
  }

  - Static methods [0] {
  }

  - Properties [1] {
    Property [ public protected(set) readonly string|int $id ]
  }

  - Methods [2] {
    Method [ <user, ctor> public method __construct ] {
      @@ %s 4 - 4

      - Parameters [2] {
        Parameter #0 [ <optional> string|int $id = self::LIMIT ]
        Parameter #1 [ <optional> ?Base &...$rest ]
      }
    }

    Method [ <user> abstract protected method run ] {
      @@ %s 5 - 5

      - Parameters [0] {
      }
      - Return [ static ]
    }
  }
}
int(3)
string(11) "self::LIMIT"
int(2)
