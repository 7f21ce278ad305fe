//! Where records keep a key, for sites that meet many shapes.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use hathi_heap::machine::{self, Form};
use hathi_heap::{Array, KeyRef, Slot, Str};

/// A direct-mapped cache for one key that is not numeric. An entry is a form and the offset of the key's slot in arrays of that
/// form, or zero if they lack it. So a new entry is right: it says that a list lacks the key.
#[repr(C)]
pub struct FieldTable {
    entries: [Cell<[u32; 2]>; FieldTable::ENTRIES],
    key: Str,
}

impl FieldTable {
    pub const ENTRIES: usize = 256;

    pub fn new(key: Str) -> Box<FieldTable> {
        Box::new(FieldTable { entries: [const { Cell::new([0; 2]) }; _], key })
    }
}

/// Searches an array whose form the table lacks.
pub extern "C" fn learn(table: &FieldTable, array: ManuallyDrop<Array>) -> *const Slot {
    let found = machine::find_slot(&array, KeyRef::Str(&table.key));
    let form = match Form::of(machine::form_of(&array)) {
        Some(Form::Record(shape)) => Some(machine::form_of_shape(shape)),
        Some(Form::List) => Some(0),
        _ => None,
    };
    if let Some(form) = form {
        let offset = found.map_or(0, |slot| slot.addr() - array.identity());
        table.entries[form as usize % FieldTable::ENTRIES].set([form, offset as u32]);
    }
    found.unwrap_or(super::arrays::MISSING.as_ptr().cast())
}
