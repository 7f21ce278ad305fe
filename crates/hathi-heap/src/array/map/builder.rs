//! Filling a new map, with its counters in registers.

use super::{END_OF_CHAIN, Entry, Map};
use crate::array::{Array, KeyRef, integer_key};
use crate::{Slot, Value};

/// A map under construction. Its cell learns of the entries only at the end; until then it looks empty, and what it
/// holds looks held from outside the heap.
pub struct MapBuilder {
    array: Array,
    entries: *mut Entry,
    capacity: usize,
    used: usize,
    next_index: i64,
}

impl MapBuilder {
    /// It starts with room for `len` entries.
    #[inline(always)]
    pub fn new(len: usize) -> MapBuilder {
        let array = Map::allocate(len);
        let map = Map::of(&array);
        MapBuilder { entries: map.entry(0), capacity: map.capacity(), used: 0, next_index: i64::MIN, array }
    }

    /// The slot that an integer or a string names as an array key, which holds null if it is new.
    #[inline(always)]
    pub fn entry(&mut self, key: &Value) -> Option<&mut Slot> {
        let int = match key.as_str().map(|text| (text, integer_key(text))) {
            Some((text, None)) => return Some(self.slot(key, KeyRef::Str(text))),
            Some((_, Some(int))) => int,
            None => key.as_int()?,
        };
        Some(self.slot(&Value::int(int), KeyRef::Int(int)))
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> *mut u32 {
        self.entries.wrapping_add(self.capacity).cast::<u32>().wrapping_add(hash as usize & (2 * self.capacity - 1))
    }

    #[inline(always)]
    fn slot(&mut self, key: &Value, borrowed: KeyRef<'_>) -> &mut Slot {
        let hash = borrowed.hash();
        // SAFETY: buckets and chains name only entries that have been written.
        unsafe {
            let mut position = *self.bucket(hash);
            while position != END_OF_CHAIN {
                let entry = &mut *self.entries.add(position as usize);
                if entry.hash_top == (hash >> 16) as u16 && borrowed.matches(entry.key()) {
                    return &mut entry.value;
                }
                position = entry.next;
            }
        }
        self.append_hashed(key.clone(), hash, Value::NULL)
    }

    /// Adds an entry whose key, an integer or a string, is known to be new.
    #[inline(always)]
    pub(in crate::array) fn append(&mut self, key: Value, value: Value) {
        let hash = key.as_str().map_or_else(|| KeyRef::Int(key.payload() as i64).hash(), |text| text.hash_code());
        self.append_hashed(key, hash, value);
    }

    #[inline(always)]
    fn append_hashed(&mut self, key: Value, hash: u32, value: Value) -> &mut Slot {
        if self.used == self.capacity {
            let grown = grown(self.take());
            (self.entries, self.capacity) = (Map::of(&grown).entry(0), Map::of(&grown).capacity());
            self.array = grown;
        }
        if let Some(int) = key.as_int() {
            self.next_index = self.next_index.max(int.saturating_add(1));
        }
        let ((key, key_tag), position) = (key.into_raw(), self.used);
        self.used += 1;
        // SAFETY: the map is unshared, and has room for the entry.
        unsafe {
            let (entry, next) = (self.entries.add(position), self.bucket(hash).replace(position as u32));
            entry.write(Entry { value: Slot::new(value), key_tag, hash_top: (hash >> 16) as u16, next, key });
            &mut (*entry).value
        }
    }

    /// Tells the cell of its entries, and leaves the builder with none.
    #[inline(always)]
    fn take(&mut self) -> Array {
        let array = std::mem::take(&mut self.array);
        if !array.is_static() {
            let map = Map::of(&array);
            map.head().array.head.len.set(self.used as u32);
            map.head().used.set(self.used as u32);
            map.head().next_index.set(self.next_index);
        }
        array
    }

    #[inline(always)]
    pub fn finish(mut self) -> Array {
        if self.used == 0 { Array::new() } else { self.take() }
    }
}

#[cold]
fn grown(mut array: Array) -> Array {
    Map::reserve_one(&mut array);
    array
}

impl Drop for MapBuilder {
    #[inline(always)]
    fn drop(&mut self) {
        self.take();
    }
}
