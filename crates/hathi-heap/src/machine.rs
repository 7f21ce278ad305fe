//! What machine code needs to know to read cells and to make them. Offsets are in bytes from the start of a cell.

use crate::Slot;
use crate::cell::CellPtr;

pub use crate::alloc::machine::*;
pub use crate::array::machine::*;
pub use crate::attention::{PAUSED_RELEASE, attention_address};
pub use crate::object::machine::*;
pub use crate::reference::{REFERENCE_CONTENT, REFERENCE_IS_TYPED};
pub use crate::string::{STRING_BYTES, STRING_LENGTH, one_byte_strings};

/// An `i32`. Lowering it to zero or less calls for [`release`]; a cell is unshared while it is one.
pub const COUNT: i32 = std::mem::offset_of!(crate::cell::Header, count) as i32;
/// A byte.
pub const FLAGS: i32 = std::mem::offset_of!(crate::cell::Header, flags) as i32;
pub const SLOT_BYTES: i32 = size_of::<Slot>() as i32;
/// The offset of the tag, in a slot as in a value.
pub const TAG: i32 = size_of::<u64>() as i32;

/// The slow path of a decrement.
///
/// # Safety
/// The cell's count has just been lowered to zero or less.
pub unsafe extern "C" fn release(cell: *mut u8) {
    crate::release::dead_or_watched(CellPtr::new(cell));
}
