//! The stand-in for an object whose class is unknown or not allowed.

use hathi_vm::prelude::*;

/// The dynamic property that holds the name of the real class.
pub const NAME_PROPERTY: &str = "__PHP_Incomplete_Class_Name";
pub const CLASS: &str = "__PHP_Incomplete_Class";

#[php_class(name = "__PHP_Incomplete_Class", final, stateless)]
#[attribute("AllowDynamicProperties")]
struct Incomplete;

pub fn real_name(object: &Object) -> Option<Str> {
    object.get_dynamic(NAME_PROPERTY)?.into_str()
}

php_exports! {
    classes: Incomplete;
}
