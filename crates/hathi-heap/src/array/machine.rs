//! What machine code needs to know of arrays.

use std::mem::offset_of;

use super::{Array, FIELDS, FIRST_SHAPE, Head, LongHead, MAP, SLOTS, ShapeId};
use crate::Slot;

pub use super::map::{ENTRY_BYTES, ENTRY_KEY, ENTRY_KEY_TAG, MAP_ENTRIES, MAP_USED};

/// Each is a `u32`.
pub const ARRAY_LENGTH: i32 = offset_of!(Head, len) as i32;
pub const LIST_CAPACITY: i32 = offset_of!(LongHead, capacity) as i32;
/// Read as an `i32`, it is negative unless the array is a list, whose first slot it numbers.
pub const ARRAY_FORM: i32 = offset_of!(Head, form) as i32;
/// What a map has there.
pub const MAP_FORM: u32 = MAP;
pub const LIST_SLOTS: i32 = SLOTS as i32;
pub const RECORD_SLOTS: i32 = FIELDS as i32;

/// Where the slots start in a list or a record that has this at [`ARRAY_FORM`].
pub fn slots_of_form(form: u32) -> i32 {
    if form < FIRST_SHAPE { LIST_SLOTS } else { RECORD_SLOTS }
}

/// How an array is laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A list that starts at its first slot.
    List,
    ShiftedList,
    Record(ShapeId),
    Map,
}

const LIST: u32 = MAP - 2;
const SHIFTED_LIST: u32 = MAP - 3;

/// The array's [`Form`] as a number that no class has.
pub fn form_of(array: &Array) -> u32 {
    match array.head().form.get() {
        0 => LIST,
        1..FIRST_SHAPE => SHIFTED_LIST,
        form => form,
    }
}

impl Form {
    /// Undoes [`form_of`]. `None` for a class's number.
    pub fn of(number: u32) -> Option<Form> {
        match number {
            ..FIRST_SHAPE => None,
            LIST => Some(Form::List),
            SHIFTED_LIST => Some(Form::ShiftedList),
            MAP => Some(Form::Map),
            shape => Some(Form::Record(ShapeId(shape))),
        }
    }
}

/// What a record of this shape has at [`ARRAY_FORM`].
pub fn form_of_shape(shape: ShapeId) -> u32 {
    shape.0
}

/// A list, or with the form of a shape a record, of one or more slots.
///
/// # Safety
/// The caller fills the slots before anything else sees the array.
pub unsafe extern "C" fn new_unfilled_array(length: u32, form: u32) -> Array {
    let array = Array::with_slots(length as usize, form);
    array.head().len.set(length);
    array
}

/// The fast path of [`new_unfilled_array`].
pub fn array_allocator(length: u32, form: u32) -> crate::machine::Allocator {
    const { assert!(ARRAY_LENGTH == 8 && ARRAY_FORM == 12 && LIST_CAPACITY == 16) };
    let (head, slots) = ([u64::from(form) << 32 | u64::from(length), length.into()], slots_of_form(form) as usize);
    let size = super::build::size_in_form(length as usize, form);
    crate::machine::Allocator::new(crate::cell::Kind::Array, size, &head[..slots / size_of::<u64>() - 1])
}

#[inline(always)]
pub fn find_slot(array: &Array, key: super::KeyRef<'_>) -> Option<*const Slot> {
    array.find(key).map(<*mut Slot>::cast_const)
}

/// The first element at or after a position: its position and its slot.
#[inline(always)]
pub fn next_slot(array: &Array, position: usize) -> Option<(usize, *mut Slot)> {
    let ((first, stride, _), found) = (array.slots(), array.seek(position)?);
    Some((found, first.wrapping_byte_add(found * stride)))
}
