//! The map layout: entries in insertion order, then two buckets for each, which head chains of entries.
//!
//! Removing an entry leaves a gap, whose value is undefined. Gaps are closed when the entries run out.

mod builder;

use std::cell::Cell;
use std::mem::offset_of;

pub use builder::MapBuilder;

use super::{Array, HAS_CURSORS, Key, KeyRef, LongHead, MAP, Search, cursor};
use crate::cell::{CellPtr, Kind};
use crate::{Peek, Slot, Str, Tag, Value, alloc, memory};

#[repr(C)]
struct MapHead {
    array: LongHead,
    /// Entries in use, gaps included. The last of them is never a gap.
    used: Cell<u32>,
    /// The position of the first entry that is not a gap.
    first: Cell<u32>,
    /// `i64::MIN` until there has been an integer key.
    next_index: Cell<i64>,
}

#[repr(C)]
struct Entry {
    value: Slot,
    /// `Int`, `Str` or `StaticStr`; `Undef` in a gap.
    key_tag: Tag,
    /// The top of the key's hash, which spares most comparisons a look at the string.
    hash_top: u16,
    next: u32,
    key: u64,
}

pub(super) const ENTRY: usize = size_of::<Entry>();
pub(super) const BYTES_PER_ENTRY: usize = ENTRY + 2 * size_of::<u32>();
const ENTRIES: usize = size_of::<MapHead>();
const END_OF_CHAIN: u32 = u32::MAX;
const MIN_CAPACITY: usize = 4;

/// For machine code: the offsets of a map's count of entries in use, a `u32`, and of its entries. Each starts with its slot.
pub const MAP_USED: i32 = offset_of!(MapHead, used) as i32;
pub const MAP_ENTRIES: i32 = ENTRIES as i32;
pub const ENTRY_BYTES: i32 = ENTRY as i32;
pub const ENTRY_KEY: i32 = offset_of!(Entry, key) as i32;
/// Undefined in a gap.
pub const ENTRY_KEY_TAG: i32 = offset_of!(Entry, key_tag) as i32;

const _: () = assert!(ENTRY == 24 && ENTRIES == 40);

impl Entry {
    /// Must not be asked of a gap.
    #[inline(always)]
    fn key(&self) -> KeyRef<'_> {
        match self.key_tag {
            Tag::Int => KeyRef::Int(self.key as i64),
            // SAFETY: any other key is a string's address, which is what a `Str` is.
            _ => KeyRef::Str(unsafe { &*std::ptr::from_ref(&self.key).cast::<Str>() }),
        }
    }

    #[inline(always)]
    fn is_gap(&self) -> bool {
        self.key_tag == Tag::Undef
    }

    #[inline(always)]
    fn release_key(&mut self) {
        // SAFETY: the entry owns its key, and is marked as a gap.
        drop(unsafe { Value::from_raw(self.key, std::mem::replace(&mut self.key_tag, Tag::Undef)) });
    }
}

const fn size_for(capacity: usize) -> usize {
    ENTRIES + capacity * BYTES_PER_ENTRY
}

/// The cell of an array that is laid out as a map. It is stale once the array has been resized.
#[derive(Clone, Copy)]
pub(super) struct Map(CellPtr);

impl Map {
    #[inline(always)]
    pub fn of(array: &Array) -> Map {
        Map(array.0)
    }

    /// An empty, unshared map with room for `len` entries.
    pub fn allocate(len: usize) -> Array {
        let capacity = capacity_for(len);
        let map = Map(alloc::allocate(Kind::Array, size_for(capacity)));
        let head = map.head();
        head.array.head.len.set(0);
        head.array.capacity.set(capacity as u32);
        head.array.head.form.set(MAP);
        head.array.pointer.set(0);
        head.used.set(0);
        head.first.set(0);
        head.next_index.set(i64::MIN);
        map.rebuild_chains();
        Array(map.0)
    }

    #[inline(always)]
    fn head(&self) -> &MapHead {
        // SAFETY: a map's cell starts with its head.
        unsafe { &*self.0.at(0) }
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        self.head().array.capacity.get() as usize
    }

    pub fn size(self) -> usize {
        size_for(self.capacity())
    }

    #[inline(always)]
    pub fn used(self) -> usize {
        self.head().used.get() as usize
    }

    #[inline(always)]
    pub fn first(self) -> usize {
        self.head().first.get() as usize
    }

    pub fn next_index(self) -> Option<i64> {
        Some(self.head().next_index.get()).filter(|&index| index != i64::MIN)
    }

    #[inline(always)]
    fn entry(self, position: usize) -> *mut Entry {
        self.0.at(ENTRIES + position * ENTRY)
    }

    #[inline(always)]
    pub fn slot(self, position: usize) -> *mut Slot {
        self.entry(position).cast()
    }

    #[inline(always)]
    fn bucket(self, hash: u32) -> *mut u32 {
        let capacity = self.capacity();
        self.entry(capacity).cast::<u32>().wrapping_add(hash as usize & (2 * capacity - 1))
    }

    /// The key at a position, unless that is a gap or past the end.
    #[inline(always)]
    pub fn key_at<'a>(self, position: usize) -> Option<KeyRef<'a>> {
        // SAFETY: entries below `used` are initialised.
        let entry = (position < self.used()).then(|| unsafe { &*self.entry(position) })?;
        (!entry.is_gap()).then(|| entry.key())
    }

    /// The key and the value at a position, unless that is a gap, for as long as the map is not changed.
    ///
    /// # Safety
    /// The position is below [`Map::used`].
    #[inline(always)]
    pub unsafe fn pair_at<'a>(self, position: usize) -> Option<(Peek<'a>, Peek<'a>)> {
        let entry = &*self.entry(position);
        (!entry.is_gap()).then(|| (Peek::from_raw(entry.key, entry.key_tag), entry.value.peek()))
    }

    #[inline(always)]
    pub fn find(self, key: KeyRef<'_>, hash: u32) -> Option<usize> {
        // SAFETY: buckets and chains name only live entries.
        unsafe {
            let mut position = *self.bucket(hash);
            while position != END_OF_CHAIN {
                let entry = &*self.entry(position as usize);
                let is_candidate = matches!(key, KeyRef::Int(_)) || entry.hash_top == (hash >> 16) as u16;
                if is_candidate && key.matches(entry.key()) {
                    return Some(position as usize);
                }
                position = entry.next;
            }
        }
        None
    }

    #[inline(always)]
    pub fn find_by_address(self, string: &Str, hash: u32) -> Search<*mut Slot> {
        // SAFETY: buckets and chains name only live entries.
        unsafe {
            let mut position = *self.bucket(hash);
            while position != END_OF_CHAIN {
                let entry = self.entry(position as usize);
                if (*entry).hash_top == (hash >> 16) as u16 {
                    let is_same = (*entry).key == string.address() as u64 && (*entry).key_tag != Tag::Int;
                    return if is_same { Search::Found(entry.cast()) } else { Search::Undecided };
                }
                position = (*entry).next;
            }
        }
        Search::Absent
    }

    /// Adds an entry, and returns its slot for the caller to initialise.
    ///
    /// # Safety
    /// The map is unshared, has room, and lacks the key, whose hash is `hash`.
    #[inline(always)]
    pub unsafe fn append(self, hash: u32, key: Key) -> *mut Slot {
        let head = self.head();
        if let Key::Int(int) = key
            && int >= head.next_index.get()
        {
            head.next_index.set(int.saturating_add(1));
        }
        let position = head.used.replace(head.used.get() + 1);
        head.array.head.len.set(head.array.head.len.get() + 1);
        let (key, key_tag) = Value::from(key).into_raw();
        let (hash_top, next) = ((hash >> 16) as u16, self.bucket(hash).replace(position));
        self.entry(position as usize).write(Entry { value: Slot::default(), key_tag, hash_top, next, key });
        self.slot(position as usize)
    }

    /// Makes room for one more entry in an unshared map.
    #[inline(always)]
    pub fn reserve_one(array: &mut Array) -> Map {
        if Map::of(array).used() == Map::of(array).capacity() {
            Map::rebuild(array, array.len() + array.len() / 4 + 1);
        }
        Map::of(array)
    }

    /// Closes the gaps of an unshared map, and sizes it for `len` entries.
    #[inline(never)]
    fn rebuild(array: &mut Array, len: usize) {
        if Map::of(array).used() != array.len() {
            Map::close_gaps(array);
        }
        let capacity = capacity_for(len);
        array.resize(ENTRIES + array.len() * ENTRY, size_for(capacity));
        array.long_head().capacity.set(capacity as u32);
        Map::of(array).rebuild_chains();
    }

    fn close_gaps(array: &Array) {
        let map = Map::of(array);
        array.set_pointer_position(array.ordinal(array.pointer_position()));
        if array.0.has_flag(HAS_CURSORS) {
            cursor::renumber(array.0, &|position| array.ordinal(position));
        }
        let mut kept = 0;
        for position in map.first()..map.used() {
            // SAFETY: entries move towards the start, over gaps or entries that have moved already.
            unsafe {
                if !(*map.entry(position)).is_gap() {
                    map.entry(kept).copy_from(map.entry(position), 1);
                    kept += 1;
                }
            }
        }
        map.head().used.set(kept as u32);
        map.head().first.set(0);
    }

    /// Links every entry of a map without gaps into its chain.
    fn rebuild_chains(self) {
        // SAFETY: the cell has two buckets for each entry, and entries below `used` are live.
        unsafe {
            self.bucket(0).write_bytes(0xFF, 2 * self.capacity());
            for position in 0..self.used() {
                let entry = &mut *self.entry(position);
                entry.next = self.bucket(entry.key().hash()).replace(position as u32);
            }
        }
    }

    /// Removes the live entry at a position of an unshared map.
    pub fn remove(array: &mut Array, position: usize) -> Value {
        let map = Map::of(array);
        // SAFETY: the entry is live, so it is on its chain.
        let value = unsafe {
            let entry = map.entry(position);
            let mut link = map.bucket((*entry).key().hash());
            while *link as usize != position {
                link = &raw mut (*map.entry(*link as usize)).next;
            }
            *link = (*entry).next;
            (*entry).release_key();
            (*entry).value.replace(Value::UNDEF)
        };
        let head = map.head();
        head.array.head.len.set(head.array.head.len.get() - 1);
        if position + 1 == map.used() {
            let used = (map.first()..position).rfind(|&at| map.key_at(at).is_some()).map_or(0, |last| last + 1);
            head.used.set(used as u32);
            head.first.set(head.first.get().min(used as u32));
            head.array.pointer.set(head.array.pointer.get().min(used as u32));
            if array.0.has_flag(HAS_CURSORS) {
                cursor::renumber(array.0, &|position| position.min(used));
            }
        } else if position == map.first() {
            head.first.set(array.seek(position).unwrap_or(0) as u32);
        }
        if map.capacity() > 64 && array.len() < map.capacity() / 8 {
            Map::rebuild(array, array.len() * 2);
        }
        value
    }

    /// Makes the key at a position the next free index again, if it was the last one handed out.
    pub fn give_back_index(self, position: usize) {
        if let Some(KeyRef::Int(int)) = self.key_at(position)
            && self.next_index() == Some(int.saturating_add(1))
        {
            self.head().next_index.set(int);
        }
    }

    /// An unshared copy, with the same positions.
    pub fn copy(self) -> Array {
        let copy = Map(alloc::allocate(Kind::Array, self.size()));
        let header = size_of::<crate::cell::Header>();
        // SAFETY: both cells have the same size, and each copied key and value is counted.
        unsafe {
            copy.0.at::<u8>(header).copy_from_nonoverlapping(self.0.at(header), ENTRIES - header + self.used() * ENTRY);
            copy.bucket(0).copy_from_nonoverlapping(self.bucket(0), 2 * self.capacity());
            for position in self.first()..self.used() {
                let entry = &mut *copy.entry(position);
                entry.value.count_copy(self.0);
                if entry.key_tag.is_counted() {
                    CellPtr::new(entry.key as *mut u8).increment();
                }
            }
        }
        Array(copy.0)
    }

    /// Cuts a condemned map short at a position.
    pub fn forget_keys_from(self, start: usize) {
        self.release_keys_from(start);
        self.head().used.set(start as u32);
    }

    /// Lets go of a dying map's keys.
    pub fn release_keys_from(self, start: usize) {
        for position in start.max(self.first())..self.used() {
            // SAFETY: entries below `used` are initialised, and nothing else reaches the map.
            unsafe { (*self.entry(position)).release_key() };
        }
    }
}

fn capacity_for(len: usize) -> usize {
    if len > Array::MAX_LEN {
        memory::exhausted(len.saturating_mul(ENTRY));
    }
    len.next_power_of_two().max(MIN_CAPACITY)
}
