//! The stand-in for an object whose class is unknown or not allowed.

use hathi_vm::prelude::*;

pub use hathi_vm::{INCOMPLETE_CLASS as CLASS, INCOMPLETE_NAME as NAME_PROPERTY};

#[php_class(name = "__PHP_Incomplete_Class", final, stateless)]
#[attribute("AllowDynamicProperties")]
struct Incomplete;

pub fn real_name(object: &Object) -> Option<Str> {
    object.get_dynamic(NAME_PROPERTY)?.into_str()
}

php_exports! {
    classes: Incomplete;
}
