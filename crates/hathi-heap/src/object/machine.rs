//! What machine code needs to know of objects.

use std::mem::offset_of;

pub use super::create::{new_unfilled_object, object_allocator};
pub use super::ids::{ID_COUNT, ID_HIGHEST, ID_LIST, give_back_id, ids_address};
use super::{FIRST_SPARE_FLAG, Head, Object, SLOTS, Template};

/// A `u32`.
pub const OBJECT_CLASS: i32 = offset_of!(Head, class) as i32;
pub const OBJECT_ID: i32 = offset_of!(Head, id) as i32;
/// The slots, or the native state of a class that has no slots.
pub const OBJECT_SLOTS: i32 = SLOTS as i32;

/// The bit of the header's flags that is [`Object::flag`] of this number.
pub const fn spare_flag(number: u8) -> u8 {
    FIRST_SPARE_FLAG << number
}

pub extern "C" fn new_object(template: &Template) -> Object {
    Object::new(template)
}

/// Where an object of the class has its native state.
pub fn state_offset(class: super::ClassId) -> i32 {
    class.registered().native_offset as i32
}
