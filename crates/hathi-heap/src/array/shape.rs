//! Shapes: the key sequences that records share.
//!
//! Shapes form a tree, each adding one key to its parent. They are never freed, so they are capped
//! in keys, fan-out and number, and keys that come from data have a smaller budget of their own. An
//! array that no shape fits becomes a map.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;

use hashbrown::HashTable;

use super::{FIRST_SHAPE, IntoKey, Key, KeyRef, Search};
use crate::Str;
use crate::table::heap_local;

const MAX_KEYS: usize = 32;
const MAX_KEY_LEN: usize = 64;
const MAX_FAN_OUT: u32 = 64;
const MAX_ROOT_FAN_OUT: u32 = 4096;
const MAX_SHAPES: usize = 1 << 15;
const MAX_SHAPES_FROM_DATA: usize = 1 << 12;
/// A shape with this many children takes another from data only when it sees the key a second time, so
/// that a flood of unique keys does not use up the budget.
const TRUSTING_FAN_OUT: u32 = 4;
const REMEMBERED_KEYS: usize = 64;
const REMEMBERED_ADDITIONS: usize = 256;
const BUCKETS: usize = 2 * MAX_KEYS;
const NO_FIELD: u8 = u8::MAX;

/// A sequence of distinct keys.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct ShapeId(pub(super) u32);

struct Shape {
    /// Strings among them are interned.
    keys: Box<[Key]>,
    /// Field indexes, placed by the hash of their key with linear probing.
    buckets: [u8; BUCKETS],
    /// The address of each key that is a string.
    addresses: [usize; MAX_KEYS],
    parent: ShapeId,
    children: Cell<u32>,
    /// The child last asked for, which is usually the next one wanted.
    recent_child: Cell<Option<ShapeId>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Program,
    Data,
}

thread_local! {
    static SHAPES: UnsafeCell<ManuallyDrop<Vec<&'static Shape>>> = const { UnsafeCell::new(ManuallyDrop::new(Vec::new())) };
    /// The hashes of children that were asked for lately, and not made.
    static SEEN_ONCE: [Cell<u32>; REMEMBERED_KEYS] = const { [const { Cell::new(0) }; REMEMBERED_KEYS] };
    /// A literal key's address, a shape, and the shape that adding the key gives, or 0 if there is none.
    static ADDED_KEYS: [Cell<(usize, u32, u32)>; REMEMBERED_ADDITIONS] = const { [const { Cell::new((0, 0, 0)) }; REMEMBERED_ADDITIONS] };
    static SHAPES_FROM_DATA: Cell<usize> = const { Cell::new(0) };
}

heap_local! {
    /// Every shape but the empty one, by its parent and last key.
    static CHILDREN: HashTable<ShapeId> = HashTable::new();
}

#[inline(always)]
fn with_shapes<T>(use_them: impl FnOnce(&mut Vec<&'static Shape>) -> T) -> T {
    // SAFETY: no caller's closure reaches the list again.
    SHAPES.with(|shapes| use_them(unsafe { &mut *shapes.get() }))
}

fn register(keys: Box<[Key]>, parent: ShapeId) -> ShapeId {
    let (mut buckets, mut addresses) = ([NO_FIELD; BUCKETS], [0; MAX_KEYS]);
    for (index, key) in keys.iter().enumerate() {
        let mut bucket = key.key_ref().hash() as usize % BUCKETS;
        while buckets[bucket] != NO_FIELD {
            bucket = (bucket + 1) % BUCKETS;
        }
        (buckets[bucket], addresses[index]) = (index as u8, key.as_str().map_or(0, Str::address));
    }
    let shape = Shape { keys, buckets, addresses, parent, children: Cell::new(0), recent_child: Cell::new(None) };
    with_shapes(|shapes| {
        shapes.push(Box::leak(Box::new(shape)));
        ShapeId(FIRST_SHAPE + shapes.len() as u32 - 1)
    })
}

#[cold]
fn register_empty_shape() -> &'static Shape {
    assert!(with_shapes(|shapes| shapes.is_empty()), "a shape belongs to the thread that made it");
    register(Box::default(), ShapeId::EMPTY).shape()
}

impl ShapeId {
    /// The shape without keys.
    pub const EMPTY: ShapeId = ShapeId(FIRST_SHAPE);

    #[inline(always)]
    fn shape(self) -> &'static Shape {
        with_shapes(|shapes| shapes.get((self.0 - FIRST_SHAPE) as usize).copied()).unwrap_or_else(register_empty_shape)
    }

    /// The shape of a literal with these normalised keys, unless they repeat or a cap is reached.
    pub fn for_keys<K: IntoKey>(keys: impl IntoIterator<Item = K>) -> Option<ShapeId> {
        keys.into_iter().try_fold(ShapeId::EMPTY, |shape, key| shape.child(key.key_ref(), Some(Origin::Program)))
    }

    /// This shape and one more key that comes from data, such as JSON, unless the key repeats or a
    /// cap is reached.
    #[inline]
    pub fn with_data_key(self, key: impl IntoKey) -> Option<ShapeId> {
        self.child(key.key_ref(), Some(Origin::Data))
    }

    /// This shape and a key that a program adds. Only a literal string founds a new shape.
    #[inline(always)]
    pub(super) fn with_added_key(self, key: KeyRef<'_>) -> Option<ShapeId> {
        match key {
            KeyRef::Int(_) => None,
            KeyRef::Str(string) if string.is_interned() && string.len() > 1 => self.with_literal_key(string),
            _ => self.child(key, None),
        }
    }

    #[inline(always)]
    fn with_literal_key(self, key: &Str) -> Option<ShapeId> {
        ADDED_KEYS.with(|added| {
            let entry = &added[(key.hash_code() ^ self.0) as usize % REMEMBERED_ADDITIONS];
            let (address, from, to) = entry.get();
            if (address, from) == (key.address(), self.0) {
                (to != 0).then_some(ShapeId(to))
            } else {
                self.remember_addition(key, entry)
            }
        })
    }

    #[inline(never)]
    fn remember_addition(self, key: &Str, entry: &Cell<(usize, u32, u32)>) -> Option<ShapeId> {
        let child = self.child(KeyRef::Str(key), Some(Origin::Program));
        entry.set((key.address(), self.0, child.map_or(0, |child| child.0)));
        child
    }

    #[inline(always)]
    pub fn keys(self) -> &'static [Key] {
        &self.shape().keys
    }

    #[inline(always)]
    pub fn index_of(self, key: impl IntoKey) -> Option<usize> {
        let (shape, key) = (self.shape(), key.key_ref());
        let mut bucket = key.hash() as usize;
        loop {
            let index = usize::from(shape.buckets[bucket % BUCKETS]);
            if key.matches(shape.keys.get(index)?.key_ref()) {
                return Some(index);
            }
            bucket += 1;
        }
    }

    #[inline(always)]
    pub(super) fn find_by_address(self, string: &Str, hash: u32) -> Search<usize> {
        let Some(shape) = with_shapes(|shapes| shapes.get((self.0 - FIRST_SHAPE) as usize).copied()) else {
            return Search::Undecided;
        };
        let index = usize::from(shape.buckets[hash as usize % BUCKETS]);
        match shape.addresses.get(index) {
            None => Search::Absent,
            Some(&address) if address == string.address() => Search::Found(index),
            Some(_) => Search::Undecided,
        }
    }

    #[inline(always)]
    fn ends_with(self, key: KeyRef<'_>) -> bool {
        self.keys().last().is_some_and(|last| key.matches(last.key_ref()))
    }

    /// The child for a key. A missing one is made only if there is an origin to charge it to.
    #[inline]
    fn child(self, key: KeyRef<'_>, origin: Option<Origin>) -> Option<ShapeId> {
        match self.shape().recent_child.get() {
            Some(child) if child.ends_with(key) => Some(child),
            _ => self.find_child(key, origin),
        }
    }

    fn find_child(self, key: KeyRef<'_>, origin: Option<Origin>) -> Option<ShapeId> {
        let is_wanted = |child: &ShapeId| child.shape().parent == self && child.ends_with(key);
        let known = CHILDREN.with(|children| children.borrow().find(self.child_hash(key), is_wanted).copied());
        let child = known.or_else(|| self.make_child(key, origin?))?;
        self.shape().recent_child.set(Some(child));
        Some(child)
    }

    fn child_hash(self, key: KeyRef<'_>) -> u64 {
        u64::from(key.hash() ^ self.0.wrapping_mul(0x85EB_CA6B)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    /// Whether this child was asked for lately. It is now.
    fn has_seen(self, key: KeyRef<'_>) -> bool {
        let hash = (self.child_hash(key) >> 32) as u32;
        SEEN_ONCE.with(|seen| seen[hash as usize % REMEMBERED_KEYS].replace(hash) == hash)
    }

    fn make_child(self, key: KeyRef<'_>, origin: Origin) -> Option<ShapeId> {
        let shape = self.shape();
        let fan_out = if self == ShapeId::EMPTY { MAX_ROOT_FAN_OUT } else { MAX_FAN_OUT };
        let has_room = match origin {
            Origin::Program => shape.children.get() < fan_out,
            Origin::Data => {
                shape.children.get() < fan_out / 2
                    && SHAPES_FROM_DATA.get() < MAX_SHAPES_FROM_DATA
                    && ((shape.children.get() < TRUSTING_FAN_OUT && self != ShapeId::EMPTY) || self.has_seen(key))
            }
        };
        if !has_room || shape.keys.len() == MAX_KEYS || with_shapes(|shapes| shapes.len()) == MAX_SHAPES {
            return None;
        }
        let added = match key.to_key() {
            _ if self.index_of(key).is_some() => return None,
            Key::Str(string) if string.len() > MAX_KEY_LEN => return None,
            Key::Str(string) if origin == Origin::Data => Key::Str(crate::survey::intern_data_key(&string)),
            Key::Str(string) => Key::Str(string.interned()),
            int => int,
        };
        SHAPES_FROM_DATA.set(SHAPES_FROM_DATA.get() + usize::from(origin == Origin::Data));
        shape.children.set(shape.children.get() + 1);
        let child = register(shape.keys.iter().cloned().chain([added]).collect(), self);
        let rehash = |id: &ShapeId| id.keys().last().map_or(0, |last| id.shape().parent.child_hash(last.key_ref()));
        CHILDREN.with(|children| {
            children.borrow_mut().insert_unique(self.child_hash(key), child, rehash);
        });
        Some(child)
    }
}
