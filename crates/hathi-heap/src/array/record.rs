//! What a site in a program caches to reach a record's fields without looking up their keys.

use super::build::record_size;
use super::{Array, Form, IntoKey, KeyRef, MAP, ShapeId};
use crate::{Peek, Slot, Value, alloc};

/// A form that no array has.
const NO_FORM: u32 = MAP - 1;

/// Where records of one shape keep one key.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub struct Field {
    form: u32,
    index: u32,
}

impl Field {
    /// Matches no array: the content of a cache that has seen nothing.
    pub const NONE: Field = Field { form: NO_FORM, index: 0 };
}

/// How records of one shape gain one key.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub struct Transition {
    from: ShapeId,
    to: ShapeId,
}

impl Transition {
    /// Matches no array: the content of a cache that has seen nothing.
    pub const NONE: Transition = Transition { from: ShapeId(NO_FORM), to: ShapeId(NO_FORM) };
}

impl Array {
    /// The shape of a record. An empty list has the empty shape.
    #[inline(always)]
    pub fn shape(&self) -> Option<ShapeId> {
        match self.form() {
            Form::Record(shape) => Some(shape),
            Form::List if self.is_empty() => Some(ShapeId::EMPTY),
            _ => None,
        }
    }

    /// Where this array keeps a key, if it is a record that has it.
    #[inline]
    pub fn locate(&self, key: impl IntoKey) -> Option<Field> {
        let Form::Record(shape) = self.form() else { return None };
        Some(Field { form: shape.0, index: shape.index_of(key)? as u32 })
    }

    #[inline(always)]
    fn has_field(&self, field: Field) -> bool {
        self.head().form.get() == field.form
    }

    /// Borrows a field, if the array has the shape that it was located in.
    #[inline(always)]
    pub fn get_field(&self, field: Field) -> Option<Peek<'_>> {
        // SAFETY: a record has a slot for each key of its shape.
        self.has_field(field).then(|| unsafe { (*self.field(field.index as usize)).peek() })
    }

    #[inline(always)]
    pub(crate) fn field_slot(&mut self, field: Field) -> Option<*mut Slot> {
        self.has_field(field).then(|| {
            self.separate();
            self.field(field.index as usize)
        })
    }

    /// How this array would gain a key that it lacks, if it would be a record afterwards.
    #[inline(always)]
    pub fn transition(&self, key: impl IntoKey) -> Option<Transition> {
        let from = self.shape()?;
        Some(Transition { from, to: from.with_added_key(key.key_ref())? })
    }

    /// As [`Array::set`], for a key that comes from data and is likely to recur, such as a column's name.
    pub fn set_column(&mut self, key: impl IntoKey, value: impl Into<Value>) {
        let key = key.key_ref();
        let from = self.shape().filter(|_| !matches!(key, KeyRef::Int(_)));
        let transition = from.and_then(|from| Some(Transition { from, to: from.with_data_key(key)? }));
        if let Err(value) = self.add_field(transition.unwrap_or(Transition::NONE), value.into()) {
            self.set(key, value);
        }
    }

    /// Adds the transition's key, or hands the value back if the array has another shape.
    #[inline]
    pub fn add_field(&mut self, transition: Transition, value: Value) -> Result<(), Value> {
        let Some(slot) = self.added_slot(transition) else { return Err(value) };
        // SAFETY: the slot is new, and holds nothing to drop.
        unsafe { slot.write(Slot::new(value)) };
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn added_slot(&mut self, transition: Transition) -> Option<*mut Slot> {
        (self.shape() == Some(transition.from)).then(|| self.grow_record(transition))
    }

    /// Adds a slot, for the caller to initialise, to an array of the transition's shape.
    #[inline]
    pub(super) fn grow_record(&mut self, transition: Transition) -> *mut Slot {
        let len = self.len();
        if !self.is_unshared() || !self.has_room_for_field() {
            self.reserve_field();
        }
        self.head().form.set(transition.to.0);
        self.head().len.set(len as u32 + 1);
        self.field(len)
    }

    #[inline(always)]
    fn has_room_for_field(&self) -> bool {
        record_size(self.len() + 1) <= alloc::size_of_cell(self.0)
    }

    /// Makes a record or an empty list unshared, with room for another field.
    #[inline(never)]
    fn reserve_field(&mut self) {
        const FIRST_FIELDS: usize = 4;
        let len = self.len();
        if !self.is_unshared() {
            // An empty list's head has room for most of one.
            self.separate_with_room(if len == 0 { FIRST_FIELDS - 1 } else { 1 });
        }
        if !self.has_room_for_field() {
            self.resize(record_size(len), record_size((len + len / 2).max(FIRST_FIELDS)));
        }
    }
}
