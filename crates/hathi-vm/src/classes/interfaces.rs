//! `stdClass`, and the interfaces that the engine gives meaning to.

use crate::prelude::*;

#[php_class(name = "stdClass", stateless)]
#[attribute("AllowDynamicProperties")]
struct StdClass;

#[php_class(interface)]
struct Traversable;

struct IteratorAggregate;

#[php_class(interface, tentative, implements = "Traversable")]
impl IteratorAggregate {
    #[php(returns = "Traversable")]
    fn get_iterator(this: &Object) -> Object;
}

struct PhpIterator;

#[php_class(name = "Iterator", interface, tentative, implements = "Traversable")]
impl PhpIterator {
    fn current(this: &Object) -> Value;
    fn next(this: &Object);
    fn key(this: &Object) -> Value;
    fn valid(this: &Object) -> bool;
    fn rewind(this: &Object);
}

struct ArrayAccess;

#[php_class(interface, tentative)]
impl ArrayAccess {
    fn offset_exists(this: &Object, offset: &Value) -> bool;
    fn offset_get(this: &Object, offset: &Value) -> Value;
    fn offset_set(this: &Object, offset: &Value, value: &Value);
    fn offset_unset(this: &Object, offset: &Value);
}

struct Serializable;

#[php_class(interface)]
impl Serializable {
    #[php(returns = "")]
    fn serialize(this: &Object) -> Value;
    #[php(returns = "")]
    fn unserialize(this: &Object, data: &Str) -> Value;
}

struct Countable;

#[php_class(interface, tentative)]
impl Countable {
    fn count(this: &Object) -> i64;
}

struct Stringable;

#[php_class(interface)]
impl Stringable {
    #[php(name = "__toString")]
    fn to_string(this: &Object) -> Str;
}

struct UnitEnum;

#[php_class(interface)]
impl UnitEnum {
    fn cases() -> Array;
}

struct BackedEnum;

#[php_class(interface, implements = "UnitEnum")]
impl BackedEnum {
    #[php(returns = "static")]
    fn from(#[ty("int|string")] value: &Value) -> Object;
    #[php(returns = "?static")]
    fn try_from(#[ty("int|string")] value: &Value) -> Object;
}

php_exports! {
    classes: StdClass, Traversable, IteratorAggregate, PhpIterator, ArrayAccess, Serializable, Countable, Stringable, UnitEnum, BackedEnum;
}
