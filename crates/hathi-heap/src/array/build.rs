//! Making arrays: empty ones, literals, and copies.

use super::{Array, FIELDS, FIRST_SHAPE, Form, HAS_CURSORS, IntoKey, Key, Map, SLOTS, ShapeId, cursor};
use crate::cell::{Header, Kind};
use crate::{OutOfMemory, Slot, Value, View, alloc, memory};

/// Literals nested deeper than this stay counted.
const MAX_STATIC_DEPTH: usize = 64;

pub(super) const fn size_for(slots: usize) -> usize {
    SLOTS + slots * size_of::<Slot>()
}

pub(super) const fn record_size(fields: usize) -> usize {
    FIELDS + fields * size_of::<Slot>()
}

/// The size of a list, or with the form of a shape a record, that has room for so many slots.
#[inline(always)]
pub(super) const fn size_in_form(slots: usize, form: u32) -> usize {
    if form < FIRST_SHAPE { size_for(slots) } else { record_size(slots) }
}

fn check_room(len: usize, bytes_each: usize) -> Result<(), OutOfMemory> {
    let size = len.saturating_mul(bytes_each);
    if len > Array::MAX_LEN { Err(OutOfMemory::new(size)) } else { memory::check(size) }
}

impl Array {
    /// An empty, unshared list or record.
    #[inline(always)]
    pub(super) fn with_slots(capacity: usize, form: u32) -> Array {
        if capacity > Array::MAX_LEN {
            memory::exhausted(capacity.saturating_mul(size_of::<Slot>()));
        }
        let is_list = form < FIRST_SHAPE;
        let array = Array(alloc::allocate(Kind::Array, size_in_form(capacity, form)));
        array.head().len.set(0);
        array.head().form.set(form);
        if is_list {
            array.long_head().capacity.set(capacity as u32);
            array.long_head().pointer.set(0);
        }
        array
    }

    /// An empty, unshared array that is laid out as this list or record is.
    #[inline(always)]
    pub(super) fn empty_like(&self, capacity: usize) -> Array {
        Array::with_slots(capacity, if let Form::Record(shape) = self.form() { shape.0 } else { 0 })
    }

    /// An empty array with room for a list of that many elements.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Array {
        if capacity == 0 { Array::new() } else { Array::with_slots(capacity, 0) }
    }

    /// As [`Array::with_capacity`], if `memory_limit` allows.
    pub fn try_with_capacity(capacity: usize) -> Result<Array, OutOfMemory> {
        check_room(capacity, size_of::<Slot>()).map(|()| Array::with_capacity(capacity))
    }

    /// An empty array with room for that many elements under arbitrary keys.
    pub fn with_map_capacity(capacity: usize) -> Array {
        Map::allocate(capacity)
    }

    /// As [`Array::with_map_capacity`], if `memory_limit` allows.
    pub fn try_with_map_capacity(capacity: usize) -> Result<Array, OutOfMemory> {
        check_room(capacity, super::map::BYTES_PER_ENTRY).map(|()| Map::allocate(capacity))
    }

    /// As [`Array::list`], if `memory_limit` allows.
    #[inline]
    pub fn try_list(len: usize, element: impl FnMut(usize) -> Value) -> Result<Array, OutOfMemory> {
        check_room(len, size_of::<Slot>()).map(|()| Array::list(len, element))
    }

    /// The list of `element(0)` to `element(len - 1)`.
    #[inline(always)]
    pub fn list(len: usize, element: impl FnMut(usize) -> Value) -> Array {
        if len == 0 { Array::new() } else { Array::filled(len, 0, element) }
    }

    /// The array with the shape's keys and the values `field(0)`, `field(1)`, and so on.
    #[inline(always)]
    pub fn record(shape: ShapeId, field: impl FnMut(usize) -> Value) -> Array {
        if shape == ShapeId::EMPTY { Array::new() } else { Array::filled(shape.keys().len(), shape.0, field) }
    }

    #[inline(always)]
    fn filled(len: usize, form: u32, mut element: impl FnMut(usize) -> Value) -> Array {
        let array = Array::with_slots(len, form);
        let first = if form == 0 { array.storage(0) } else { array.field(0) };
        for index in 0..len {
            let slot = Slot::new(element(index));
            // SAFETY: the array is new, with room for `len` slots.
            unsafe { first.add(index).write(slot) };
        }
        array.head().len.set(len as u32);
        array
    }

    /// An unshared copy with room for `extra` more slots. References with one holder become plain.
    pub(super) fn copy(&self, extra: usize) -> Array {
        let (source, _, end) = self.slots();
        let copy = match self.form() {
            Form::Map(map) => map.copy(),
            _ => {
                let copy = self.empty_like(end + extra);
                // SAFETY: the copy has room for the slots, and each is counted before it can be dropped.
                unsafe { Slot::copy_many(source, copy.slots().0, end, self.0) };
                copy.head().len.set(end as u32);
                copy
            }
        };
        // As in PHP, a pointer that has run off the array starts again in the copy.
        let pointer = self.pointer_position();
        copy.set_pointer_position(if pointer < end { pointer } else { 0 });
        if self.0.has_flag(HAS_CURSORS) {
            cursor::copy_array(self.0, copy.0);
        }
        copy
    }

    /// An equal array that is uncounted and never freed, for a literal. One that holds an object, a
    /// resource or a reference is returned as it is.
    #[must_use]
    pub fn make_static(self) -> Array {
        self.static_copy(0).unwrap_or(self)
    }

    fn static_copy(&self, depth: usize) -> Option<Array> {
        if self.is_static() {
            return Some(self.clone());
        }
        if self.is_empty() {
            return Some(Array::new());
        }
        let to_static = |value: &Value| match value.view() {
            View::Str(string) => Ok(string.interned().into()),
            View::Array(array) if depth < MAX_STATIC_DEPTH => array.static_copy(depth + 1).map(Value::from).ok_or(()),
            _ if value.is_counted() => Err(()),
            _ => Ok(value.clone()),
        };
        let values: Vec<Value> = self.values().map(|value| to_static(&value)).collect::<Result<_, ()>>().ok()?;
        let keys = || self.keys().map(|key| if let Key::Str(string) = key { Key::Str(string.interned()) } else { key });
        let (array, size) = if self.is_list() {
            (Array::list(values.len(), |index| values[index].clone()), size_for(values.len()))
        } else if let Some(shape) = ShapeId::for_keys(keys()) {
            (Array::record(shape, |index| values[index].clone()), record_size(values.len()))
        } else {
            let mut array = Map::allocate(values.len());
            array.extend(keys().zip(values));
            let size = Map::of(&array).size();
            (array, size)
        };
        let cell = alloc::allocate_static(size);
        // SAFETY: both cells have `size` bytes, and nothing in the array is counted.
        unsafe {
            cell.address().copy_from_nonoverlapping(array.0.address(), size);
            cell.at::<Header>(0).write(Header::new(Kind::Array, 0, 0));
        }
        Some(Array(cell))
    }
}

/// Collects a list.
impl FromIterator<Value> for Array {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Array {
        let values = values.into_iter();
        let mut array = Array::with_capacity(values.size_hint().0);
        array.extend(values);
        array
    }
}

impl<K: IntoKey, V: Into<Value>> FromIterator<(K, V)> for Array {
    #[inline]
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Array {
        let mut array = Array::new();
        array.extend(entries);
        array
    }
}

impl Extend<Value> for Array {
    #[inline]
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        for value in values {
            self.push(value);
        }
    }
}

impl<K: IntoKey, V: Into<Value>> Extend<(K, V)> for Array {
    #[inline]
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.set(key, value);
        }
    }
}
