//! Copying many entries at once, for the array functions.

use std::ops::Range;

use super::{Array, Form, KeyRef, Map};
use crate::{Peek, Slot, Value};

impl Array {
    /// As [`Array::iter`], with the keys borrowed.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (KeyRef<'_>, Peek<'_>)> {
        let mut next = 0;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let (position, value) = self.next_value(next)?;
                next = position + 1;
                Some((self.key_at(position)?, value))
            },
        )
    }

    /// The list of the first `len` values, with null for any that are missing.
    #[inline(always)]
    pub fn list_of(len: usize, mut values: impl Iterator<Item = Value>) -> Array {
        Array::list(len, |_| values.next().unwrap_or(Value::NULL))
    }

    /// Appends the values that stand in this range of `source`'s order.
    #[inline]
    pub fn extend_from(&mut self, source: &Array, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= source.len());
        if !self.has_list_layout() || matches!(source.form(), Form::Map(_)) || range.is_empty() {
            return self.extend(source.values().skip(range.start).take(range.len()).map(|value| value.copy_element()));
        }
        self.reserve_slots(range.len());
        let (first, _, len) = self.slots();
        // SAFETY: the list is unshared, so it is not `source`, and has room. Each copy is counted before it can be dropped.
        unsafe {
            let copies = first.add(len);
            copies.copy_from_nonoverlapping(source.slots().0.add(range.start), range.len());
            (0..range.len()).for_each(|index| (*copies.add(index)).count_copy(source.0));
        }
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

    /// The entries that `keeps` accepts, under their keys.
    #[inline]
    pub fn filtered<E>(&self, mut keeps: impl FnMut(KeyRef<'_>, &Value) -> Result<bool, E>) -> Result<Array, E> {
        /// Up to here the result grows by itself, and may stay a list or a record.
        const FEW: usize = 4;
        let mut kept = Array::new();
        for (seen, (key, value)) in self.entries().enumerate() {
            if !keeps(key, &value)? {
                continue;
            }
            let continues_list = matches!(key, KeyRef::Int(int) if int == kept.len() as i64) && kept.has_list_layout();
            if continues_list {
                kept.push(value.copy_element());
                continue;
            }
            if !matches!(kept.form(), Form::Map(_)) && (kept.len() >= FEW || matches!(self.form(), Form::Map(_))) {
                // Expects the rest to be kept at the rate so far.
                let mut map = Map::allocate(((kept.len() + 1) * self.len() / (seen + 1)).min(64 * (seen + 1)));
                kept.entries().for_each(|(key, value)| map.set_in_map(key, value.to_value()));
                kept = map;
            }
            kept.set_in_map(key, value.copy_element());
        }
        Ok(kept)
    }
}
