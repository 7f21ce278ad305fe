//! Copying many entries at once, for the array functions.

use std::mem::ManuallyDrop;
use std::ops::Range;

use super::{Array, Form, KeyRef, Map, ShapeId};
use crate::{Slot, Value};

impl Array {
    /// The list of the keys.
    pub fn key_list(&self) -> Array {
        match self.form() {
            Form::List => Array::list(self.len(), Value::from),
            Form::Record(shape) => Array::list(self.len(), |index| shape.keys()[index].clone().into()),
            Form::Map(map) => self.list_from(map, |key, _| key.clone()),
        }
    }

    /// The list of the values.
    pub fn value_list(&self) -> Array {
        let Form::Map(map) = self.form() else {
            let mut list = Array::with_capacity(self.len());
            list.extend_from(self, 0..self.len());
            return list;
        };
        self.list_from(map, |_, value| value.copy_element())
    }

    /// The list of what `choose` gives for each of this map's keys and values.
    #[inline(always)]
    fn list_from(&self, map: Map, choose: impl Fn(&Value, &Value) -> Value) -> Array {
        let mut next = map.first();
        Array::list(self.len(), |_| {
            loop {
                next += 1;
                // SAFETY: as many entries as the array's length lie between `first` and `used`.
                if let Some((key, value)) = unsafe { map.pair_at(next - 1) } {
                    break choose(&key, &value);
                }
            }
        })
    }

    /// The list of the first `len` values, with null for any that are missing.
    #[inline(always)]
    pub fn list_of(len: usize, mut values: impl Iterator<Item = Value>) -> Array {
        Array::list(len, |_| values.next().unwrap_or(Value::NULL))
    }

    /// The record whose fields are those of the values that are not undefined.
    ///
    /// # Panics
    /// Unless the shape has that many keys.
    #[inline(always)]
    pub fn record_of<const N: usize>(shape: ShapeId, values: [Value; N]) -> Array {
        let (len, values) = (shape.keys().len(), ManuallyDrop::new(values));
        assert_eq!(len, values.iter().map(|value| usize::from(!value.is_undef())).sum());
        if len == 0 {
            return Array::new();
        }
        let (record, mut filled) = (Array::with_slots(len, shape.0), 0);
        for value in values.iter().filter(|value| !value.is_undef()) {
            // SAFETY: the record is new, with room for each defined value, which moves there.
            unsafe { record.field(filled).write(Slot::new(Value::from_raw(value.payload(), value.tag()))) };
            filled += 1;
        }
        record.head().len.set(len as u32);
        record
    }

    /// Appends the values that stand in this range of `source`'s order.
    #[inline]
    pub fn extend_from(&mut self, source: &Array, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= source.len());
        if !self.has_list_layout() || matches!(source.form(), Form::Map(_)) || range.is_empty() {
            return self.extend(source.values().skip(range.start).take(range.len()).map(|value| value.copy_element()));
        }
        let end = self.head().form.get() as usize + self.len() + range.len();
        if !self.is_unshared() || end > self.long_head().capacity.get() as usize {
            self.reserve_slots(range.len());
        }
        let (first, _, len) = self.slots();
        // SAFETY: the list is unshared, so it is not `source`, and has room. Each copy is counted before it can be dropped.
        unsafe { Slot::copy_many(source.slots().0.add(range.start), first.add(len), range.len(), source.0) };
        self.head().len.set((len + range.len()) as u32);
    }

    /// As [`Array::set`], for keys that come from data: one search, where this is a map already.
    #[inline(always)]
    pub fn set_in_map(&mut self, key: KeyRef<'_>, value: Value) {
        let (Form::Map(map), true) = (self.form(), self.is_unshared()) else { return self.set(key, value) };
        let hash = key.hash();
        // SAFETY: the map is unshared. The key is either at that position, or absent, and then room is made for it.
        unsafe {
            match map.find(key, hash) {
                Some(position) => (*map.slot(position)).set(value),
                None => Map::reserve_one(self).append(hash, key.to_key()).write(Slot::new(value)),
            }
        }
    }
}
