//! Changing arrays, and moving them from one layout to another.

use std::ops::Range;

use super::build::size_for;
use super::{Array, FIRST_SHAPE, Form, HAS_CURSORS, IntoKey, Key, KeyRef, LongHead, Map, SLOTS, cursor};
use crate::collector::barrier;
use crate::{Slot, Str, Value, alloc, memory};

impl Array {
    /// Whether the array can be written in place right now.
    #[inline(always)]
    pub(super) fn is_unshared(&self) -> bool {
        self.0.count.get() == 1
    }

    /// Makes this the array's only handle, by copying it if need be.
    #[inline(always)]
    pub fn separate(&mut self) {
        if !self.is_unshared() {
            self.separate_with_room(0);
        }
    }

    #[inline(never)]
    pub(super) fn separate_with_room(&mut self, extra: usize) {
        self.0.rescue();
        if !self.is_unshared() {
            let copy = self.copy(extra);
            crate::survey::journal::copied(self.0, copy.0);
            *self = copy;
        }
    }

    /// Gives an unshared array's cell a new size, keeping its first `used` bytes.
    pub(super) fn resize(&mut self, used: usize, size: usize) {
        let old = self.0;
        // SAFETY: the array is unshared, and its only pointers, here and in cursors, are replaced.
        self.0 = unsafe { alloc::resize(old, used, size) };
        if self.0.has_flag(HAS_CURSORS) {
            cursor::move_array(old, self.0);
        }
    }

    /// Makes a list unshared, with room for `more` slots after its last.
    #[inline(never)]
    pub(super) fn reserve_slots(&mut self, more: usize) {
        if !self.is_unshared() {
            self.separate_with_room(more.max(if self.is_empty() { 2 } else { 0 }));
        }
        let (len, capacity) = (self.len(), self.long_head().capacity.get() as usize);
        let start = self.head().form.get() as usize;
        if start + len + more <= capacity {
            return;
        }
        if start > 0 {
            self.move_to_front();
            if (len + more) * 3 <= capacity * 2 {
                return;
            }
        }
        if len + more > Array::MAX_LEN {
            memory::exhausted(size_for(len + more));
        }
        self.set_slot_capacity((len + more.max(len)).min(Array::MAX_LEN));
    }

    fn set_slot_capacity(&mut self, capacity: usize) {
        self.resize(size_for(self.len()), size_for(capacity));
        self.long_head().capacity.set(((alloc::size_of_cell(self.0) - SLOTS) / size_of::<Slot>()) as u32);
    }

    /// Moves an unshared list's elements to the start of its storage.
    fn move_to_front(&mut self) {
        let (first, _, len) = self.slots();
        // SAFETY: both ranges are inside the storage, and the form is changed to match.
        unsafe { self.storage(0).copy_from(first, len) };
        self.head().form.set(0);
    }

    /// Adds a slot, for the caller to initialise, to the end of a list.
    #[inline(always)]
    fn grow_list(&mut self) -> *mut Slot {
        let head = self.head();
        if !self.is_unshared() || head.form.get() + head.len.get() >= self.long_head().capacity.get() {
            self.reserve_slots(1);
        }
        let head = self.head();
        let len = head.len.replace(head.len.get() + 1);
        self.storage((head.form.get() + len) as usize)
    }

    /// Makes the array an unshared map with room for `more` entries.
    #[inline(never)]
    fn convert_to_map(&mut self, more: usize) -> Map {
        if self.0.has_flag(HAS_CURSORS) || !self.is_empty() && matches!(self.form(), Form::Map(_)) {
            self.separate();
        }
        if let Form::Map(map) = self.form() {
            return map;
        }
        self.0.rescue();
        let moves = self.is_unshared();
        let reserved = if self.is_empty() && moves { self.long_head().capacity.get() as usize } else { 0 };
        let converted = Map::allocate((self.len() + more).max(reserved));
        let map = Map::of(&converted);
        for (key, value) in self.iter() {
            // SAFETY: the map has room and lacks the key. If the value moves, the old cell forgets it below.
            unsafe {
                let value = if moves { std::ptr::read(&*value) } else { value.copy_element() };
                map.append(key.key_ref().hash(), key).write(Slot::new(value));
            }
        }
        converted.set_pointer_position(self.pointer_position());
        if self.0.has_flag(HAS_CURSORS) {
            cursor::copy_array(self.0, converted.0);
        }
        if moves && !self.is_empty() {
            barrier::moved(self.0, converted.0);
            self.head().len.set(0);
        } else if !self.is_empty() {
            crate::survey::journal::copied(self.0, converted.0);
        }
        *self = converted;
        map
    }

    /// Makes the array an unshared map.
    #[inline]
    fn unshared_map(&mut self) -> Map {
        if let Form::Map(_) = self.form() {
            self.separate();
            return Map::of(self);
        }
        self.convert_to_map(1)
    }

    /// The writable slot for a key, and whether it had to be created, holding null.
    #[inline(always)]
    pub(crate) fn slot_or_insert(&mut self, key: KeyRef<'_>) -> (*mut Slot, bool) {
        match key {
            KeyRef::Int(int) => match self.list_slot(int) {
                Some(slot) if self.is_unshared() => (slot, false),
                _ => self.int_slot_or_insert(int),
            },
            KeyRef::Str(string) => self.str_slot_or_insert(string),
            KeyRef::Bytes(bytes) => self.bytes_slot_or_insert(bytes),
        }
    }

    fn int_slot_or_insert(&mut self, int: i64) -> (*mut Slot, bool) {
        if self.has_list_layout() && int == self.len() as i64 {
            return (with_null(self.grow_list()), true);
        }
        self.keyed_slot_or_insert(KeyRef::Int(int))
    }

    #[inline(never)]
    fn str_slot_or_insert(&mut self, string: &Str) -> (*mut Slot, bool) {
        let key = KeyRef::Str(string);
        if let Some(slot) = self.existing_slot(key) {
            return (slot, false);
        }
        let slot = match self.transition(key) {
            Some(transition) => self.grow_record(transition),
            None => self.append_str(string),
        };
        (with_null(slot), true)
    }

    /// Adds a key that the array lacks as a map's entry, whose slot the caller initialises.
    #[inline(never)]
    fn append_str(&mut self, string: &Str) -> *mut Slot {
        self.unshared_map();
        // SAFETY: the map is unshared, has room, and lacks the key.
        unsafe { Map::reserve_one(self).append(string.hash_code(), Key::Str(string.clone())) }
    }

    fn bytes_slot_or_insert(&mut self, bytes: &[u8]) -> (*mut Slot, bool) {
        self.keyed_slot_or_insert(KeyRef::Bytes(bytes))
    }

    #[inline(always)]
    fn keyed_slot_or_insert(&mut self, key: KeyRef<'_>) -> (*mut Slot, bool) {
        if !matches!(self.form(), Form::Map(_)) {
            if let Some(slot) = self.existing_slot(key) {
                return (slot, false);
            }
            if let Some(transition) = self.transition(key) {
                return (with_null(self.grow_record(transition)), true);
            }
        }
        let (map, hash) = (self.unshared_map(), key.hash());
        match map.find(key, hash) {
            Some(position) => (map.slot(position), false),
            // SAFETY: the map is unshared, has room, and lacks the key.
            None => (with_null(unsafe { Map::reserve_one(self).append(hash, key.to_key()) }), true),
        }
    }

    /// The writable slot for a key that is present. The array is left shared if it is not.
    #[inline(always)]
    pub(crate) fn existing_slot(&mut self, key: KeyRef<'_>) -> Option<*mut Slot> {
        let slot = self.find(key)?;
        if self.is_unshared() {
            return Some(slot);
        }
        let offset = slot as usize - self.slots().0 as usize;
        self.separate_with_room(0);
        Some(self.slots().0.wrapping_byte_add(offset))
    }

    /// A new slot under the next free integer key, for the caller to initialise.
    #[inline(always)]
    pub(crate) fn pushed_slot(&mut self) -> Option<*mut Slot> {
        if self.has_list_layout() { Some(self.grow_list()) } else { self.pushed_keyed_slot() }
    }

    fn pushed_keyed_slot(&mut self) -> Option<*mut Slot> {
        let (slot, created) = self.int_slot_or_insert(self.next_index());
        created.then_some(slot)
    }

    /// The key that [`Array::push`] would use.
    pub fn next_index(&self) -> i64 {
        match self.form() {
            Form::List => self.len() as i64,
            Form::Record(shape) => shape.keys().iter().filter_map(Key::as_int).max().map_or(0, |i| i.saturating_add(1)),
            Form::Map(map) => map.next_index().unwrap_or(0),
        }
    }

    /// Stores an element. A reference that was there is replaced, not written through.
    #[inline(always)]
    pub fn set(&mut self, key: impl IntoKey, value: impl Into<Value>) {
        let value = value.into();
        // SAFETY: the slot is live, and the array is unshared.
        unsafe { (*self.slot_or_insert(key.key_ref()).0).set(value) };
    }

    /// Stores an element unless the key is present, and says whether it did.
    #[inline]
    pub fn add(&mut self, key: impl IntoKey, value: impl Into<Value>) -> bool {
        let value = value.into();
        let (slot, created) = self.slot_or_insert(key.key_ref());
        if created {
            // SAFETY: the slot is live, and the array is unshared.
            unsafe { (*slot).set(value) };
        }
        created
    }

    /// Changes an element in place, creating it as null if it is missing.
    #[inline]
    pub fn update<T>(&mut self, key: impl IntoKey, change: impl FnOnce(&mut Value) -> T) -> T {
        let slot = self.slot_or_insert(key.key_ref()).0;
        // SAFETY: the slot is live, and stays so: only this handle, which is borrowed, reaches the array.
        let mut value = unsafe { (*slot).take() };
        let result = change(&mut value);
        // SAFETY: as above.
        unsafe { (*slot).set(value) };
        result
    }

    /// Appends under the next free integer key. Returns false if `i64::MAX` is taken.
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) -> bool {
        let value = value.into();
        // SAFETY: the slot is new, and holds nothing to drop.
        self.pushed_slot().map(|slot| unsafe { slot.write(Slot::new(value)) }).is_some()
    }

    pub fn remove(&mut self, key: impl IntoKey) -> Option<Value> {
        let key = key.key_ref();
        if !self.is_unshared() || !matches!(self.form(), Form::Map(_)) {
            self.find(key)?;
        }
        let position = self.unshared_map().find(key, key.hash())?;
        Some(Map::remove(self, position))
    }

    /// Removes the last element as `array_pop` does: its key is free again, and the pointer is reset.
    #[inline]
    pub fn pop(&mut self) -> Option<Value> {
        let last = self.len().checked_sub(1)?;
        if !self.has_list_layout() {
            return Some(self.pop_keyed());
        }
        self.separate();
        // SAFETY: the last slot is live, and leaves the list here.
        let value = unsafe { self.storage(self.head().form.get() as usize + last).read() }.into_value();
        self.shorten_list(|position| position.min(last));
        Some(value)
    }

    fn pop_keyed(&mut self) -> Value {
        let map = self.unshared_map();
        let last = map.used() - 1;
        map.give_back_index(last);
        self.long_head().pointer.set(0);
        Map::remove(self, last)
    }

    /// Removes the first element as `array_shift` does: integer keys are renumbered, and the pointer
    /// is reset.
    pub fn shift(&mut self) -> Option<Value> {
        if self.is_empty() {
            return None;
        }
        if !self.has_list_layout() {
            return Some(self.shift_keyed());
        }
        self.separate();
        let start = self.head().form.replace(self.head().form.get() + 1);
        debug_assert!(start + 1 < FIRST_SHAPE);
        // SAFETY: the first slot is live, and has just left the list.
        let value = unsafe { self.storage(start as usize).read() }.into_value();
        self.shorten_list(|position| position.saturating_sub(1));
        Some(value)
    }

    fn shift_keyed(&mut self) -> Value {
        let map = self.unshared_map();
        self.long_head().pointer.set(0);
        let value = Map::remove(self, map.first());
        if Map::of(self).next_index().is_some() {
            let mut renumbered = Array::with_capacity(self.len());
            for (key, element) in self.iter() {
                match key {
                    Key::Int(_) => drop(renumbered.push(element)),
                    Key::Str(_) => renumbered.set(key, element),
                }
            }
            self.replace_keeping_cursors(renumbered, |ordinal| ordinal);
        }
        value
    }

    /// Accounts for one element having left an unshared list.
    #[inline]
    fn shorten_list(&mut self, renumber: impl Fn(usize) -> usize) {
        let LongHead { head, capacity, pointer } = self.long_head();
        head.len.set(head.len.get() - 1);
        pointer.set(0);
        if self.0.has_flag(HAS_CURSORS) {
            cursor::renumber(self.0, &renumber);
        }
        if capacity.get() > 1024 && head.len.get() < capacity.get() / 8 {
            self.move_to_front();
            self.set_slot_capacity(self.len() * 2);
        }
    }

    /// Replaces a range of a list by `added` nulls, in place, and returns the elements that were there.
    /// Does nothing unless the array is laid out as a list and has no cursor on it.
    pub fn splice_list(&mut self, range: Range<usize>, added: usize) -> Option<Array> {
        if !self.has_list_layout() || self.0.has_flag(HAS_CURSORS) {
            return None;
        }
        assert!(range.start <= range.end && range.end <= self.len());
        self.reserve_slots(added.saturating_sub(range.len()));
        if added > range.len() {
            barrier::before_rearranging(self.0);
        }
        let (first, _, len) = self.slots();
        // SAFETY: the range is inside the list, which is unshared and has room for what is added.
        let removed = unsafe {
            let removed = Array::list(range.len(), |index| (*first.add(range.start + index)).take());
            first.add(range.start + added).copy_from(first.add(range.end), len - range.end);
            (0..added).for_each(|index| first.add(range.start + index).write(Slot::default()));
            removed
        };
        self.head().len.set((len - range.len() + added) as u32);
        self.long_head().pointer.set(0);
        Some(removed)
    }
}

#[inline(always)]
fn with_null(slot: *mut Slot) -> *mut Slot {
    // SAFETY: the slot has just been added, and holds nothing to drop.
    unsafe { slot.write(Slot::default()) };
    slot
}
