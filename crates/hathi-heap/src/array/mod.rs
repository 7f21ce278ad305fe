//! Arrays, in three layouts that a program cannot tell apart.
//!
//! ```text
//!          | header | len | form     |
//! List     |        |     | start    | capacity | pointer | 9-byte slots ...
//! Record   |        |     | shape id | 9-byte slots ...
//! Map      |        |     | all ones | capacity | pointer | used, first, next index | entries ... | buckets ...
//! ```
//!
//! A *list* has the keys 0 to n-1 in order; its start offset makes `shift` O(1). A *record* keeps its
//! keys in a shared [`ShapeId`]. A *map* is an insertion-ordered hash table. Each is one cell, which
//! moves when it grows. A record is short, so its capacity is whatever its block has room for, and its
//! pointer fits in the header's flags.
//!
//! A *position* numbers the elements in order; only a map has gaps. Copying an array and changing its
//! layout keep positions. Closing a map's gaps renumbers the internal pointer and the [`Cursor`]s.

mod build;
mod bulk;
mod cursor;
mod iterate;
mod key;
pub(crate) mod machine;
mod map;
mod record;
mod select;
mod shape;
mod write;

use std::cell::Cell;
use std::fmt;

pub use cursor::Cursor;
pub use iterate::{Iter, Values};
pub use key::{IntoKey, Key, KeyRef, integer_key};
use map::Map;
pub use map::MapBuilder;
pub use record::{Field, Transition};
pub use shape::ShapeId;

use crate::cell::{CellPtr, Header, Kind, StaticCell};
use crate::{Peek, Slot, Str};

#[repr(C)]
struct Head {
    header: Header,
    len: Cell<u32>,
    form: Cell<u32>,
}

/// The start of a list or a map.
#[repr(C)]
struct LongHead {
    head: Head,
    /// Slots or entries that the cell has room for.
    capacity: Cell<u32>,
    /// The position of PHP's internal pointer.
    pointer: Cell<u32>,
}

const SLOTS: usize = size_of::<LongHead>();
const FIELDS: usize = size_of::<Head>();
/// Forms below this are lists, and the rest, but for [`MAP`], records.
const FIRST_SHAPE: u32 = 1 << 31;
const MAP: u32 = u32::MAX;
/// The header flag of an array that a [`Cursor`] is on.
const HAS_CURSORS: u8 = 1;
/// The other flags of a record are its pointer.
const POINTER_SHIFT: u32 = 1;

static EMPTY: StaticCell<LongHead> = StaticCell(LongHead {
    head: Head { header: Header::new(Kind::Array, 0, 0), len: Cell::new(0), form: Cell::new(0) },
    capacity: Cell::new(0),
    pointer: Cell::new(0),
});

enum Form {
    List,
    Record(ShapeId),
    Map(Map),
}

/// What a search for a string can tell without reading any string's bytes.
enum Search<T> {
    Found(T),
    Absent,
    Undecided,
}

impl<T> Search<T> {
    #[inline(always)]
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Search<U> {
        match self {
            Search::Found(found) => Search::Found(convert(found)),
            Search::Absent => Search::Absent,
            Search::Undecided => Search::Undecided,
        }
    }
}

/// A PHP array: counted, and copied when written while shared.
///
/// Elements are never undefined. They may be references, and reading gives them as they are. Writing cannot fail: passing
/// `memory_limit` is noticed at the next safepoint. Where the program chooses the size, ask first with
/// [`Array::try_with_capacity`].
#[repr(transparent)]
pub struct Array(CellPtr);

impl Array {
    pub const MAX_LEN: usize = 1 << 30;

    #[inline(always)]
    pub const fn new() -> Array {
        Array(EMPTY.cell())
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    /// Lends an array's cell as a handle.
    ///
    /// # Safety
    /// The cell is an array.
    #[inline(always)]
    pub(crate) unsafe fn lend(cell: &CellPtr) -> &Array {
        &*std::ptr::from_ref(cell).cast()
    }

    #[inline(always)]
    fn head(&self) -> &Head {
        // SAFETY: an array's cell starts with its head.
        unsafe { &*self.0.at(0) }
    }

    /// Must not be asked of a record.
    #[inline(always)]
    fn long_head(&self) -> &LongHead {
        debug_assert!(!matches!(self.form(), Form::Record(_)));
        // SAFETY: any other array's cell starts with that.
        unsafe { &*self.0.at(0) }
    }

    #[inline(always)]
    fn form(&self) -> Form {
        match self.head().form.get() {
            ..FIRST_SHAPE => Form::List,
            MAP => Form::Map(Map::of(self)),
            shape => Form::Record(ShapeId(shape)),
        }
    }

    /// The address of a list's slot, counted from the start of the cell's storage.
    #[inline(always)]
    fn storage(&self, index: usize) -> *mut Slot {
        self.0.at(SLOTS + index * size_of::<Slot>())
    }

    /// The address of a record's slot.
    #[inline(always)]
    fn field(&self, index: usize) -> *mut Slot {
        self.0.at(FIELDS + index * size_of::<Slot>())
    }

    /// The first slot, the distance between slots, and the position past the last.
    /// A gap in a map reads as an undefined value.
    #[inline(always)]
    pub(crate) fn slots(&self) -> (*mut Slot, usize, usize) {
        match self.form() {
            Form::List => (self.storage(self.head().form.get() as usize), size_of::<Slot>(), self.len()),
            Form::Record(_) => (self.field(0), size_of::<Slot>(), self.len()),
            Form::Map(map) => (map.slot(0), map::ENTRY, map.used()),
        }
    }

    /// The slots of a list or a record.
    #[inline(always)]
    pub(crate) fn packed_slots(&self) -> Option<(*mut Slot, usize)> {
        let form = self.head().form.get();
        (form != MAP)
            .then(|| (if form < FIRST_SHAPE { self.storage(form as usize) } else { self.field(0) }, self.len()))
    }

    /// The values, if the layout keeps them side by side.
    #[inline(always)]
    pub fn packed(&self) -> Option<&[Slot]> {
        // SAFETY: the slots are live, and a borrowed array does not change.
        self.packed_slots().map(|(first, len)| unsafe { std::slice::from_raw_parts(first, len) })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.head().len.get() as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the keys are 0 to n-1, in order.
    #[inline]
    pub fn is_list(&self) -> bool {
        self.has_list_layout() || self.keys().zip(0..).all(|(key, index)| key == Key::Int(index))
    }

    /// A quick test that the array has no integer key, and has had none.
    pub fn has_only_string_keys(&self) -> bool {
        match self.form() {
            Form::List => self.is_empty(),
            Form::Record(shape) => shape.keys().iter().all(|key| key.as_str().is_some()),
            Form::Map(map) => map.next_index().is_none(),
        }
    }

    /// A quick test that holds for most lists, and for nothing else.
    #[inline(always)]
    pub fn has_list_layout(&self) -> bool {
        self.head().form.get() < FIRST_SHAPE
    }

    /// Whether the array is uncounted, as literals are. Such an array holds no object or reference.
    #[inline(always)]
    pub fn is_static(&self) -> bool {
        self.0.is_static()
    }

    /// Identifies the array for as long as it is held and not written, for recursion checks.
    #[inline(always)]
    pub fn identity(&self) -> usize {
        self.0.address() as usize
    }

    #[inline(always)]
    pub fn ptr_eq(&self, other: &Array) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    fn list_slot(&self, index: i64) -> Option<*mut Slot> {
        let start = self.head().form.get();
        (start < FIRST_SHAPE && (index as u64) < self.len() as u64)
            .then(|| self.storage(start as usize + index as usize))
    }

    #[inline(always)]
    pub(crate) fn own_list_slot(&self, index: i64) -> Option<*mut Slot> {
        if self.0.count.get() == 1 { self.list_slot(index) } else { None }
    }

    #[inline(always)]
    fn find(&self, key: KeyRef<'_>) -> Option<*mut Slot> {
        match key {
            KeyRef::Int(int) if self.has_list_layout() => self.list_slot(int),
            KeyRef::Int(int) => self.find_int(int),
            KeyRef::Str(string) => self.find_str(string),
            KeyRef::Bytes(bytes) => self.find_bytes(bytes),
        }
    }

    #[inline]
    fn find_int(&self, int: i64) -> Option<*mut Slot> {
        match self.form() {
            Form::Map(map) => map.find(KeyRef::Int(int), KeyRef::Int(int).hash()).map(|position| map.slot(position)),
            _ => self.find_int_in_record(int),
        }
    }

    #[inline(never)]
    fn find_int_in_record(&self, int: i64) -> Option<*mut Slot> {
        self.find_keyed(KeyRef::Int(int))
    }

    /// Settles most searches by address alone, and so calls nothing and saves no register.
    #[inline]
    fn find_str(&self, string: &Str) -> Option<*mut Slot> {
        let search = match (self.form(), string.known_hash()) {
            (Form::List, _) => return None,
            (_, None) => Search::Undecided,
            (Form::Record(shape), Some(hash)) => shape.find_by_address(string, hash).map(|index| self.field(index)),
            (Form::Map(map), Some(hash)) => map.find_by_address(string, hash),
        };
        match search {
            Search::Found(slot) => Some(slot),
            Search::Absent => None,
            Search::Undecided => self.find_str_by_content(string),
        }
    }

    #[inline(never)]
    fn find_str_by_content(&self, string: &Str) -> Option<*mut Slot> {
        self.find_keyed(KeyRef::Str(string))
    }

    fn find_bytes(&self, bytes: &[u8]) -> Option<*mut Slot> {
        self.find_keyed(KeyRef::Bytes(bytes))
    }

    #[inline(always)]
    fn find_keyed(&self, key: KeyRef<'_>) -> Option<*mut Slot> {
        match self.form() {
            Form::List => None,
            Form::Record(shape) => shape.index_of(key).map(|index| self.field(index)),
            Form::Map(map) => map.find(key, key.hash()).map(|position| map.slot(position)),
        }
    }

    /// Borrows an element. Numeric strings are not normalised: see [`KeyRef::normalized`].
    #[inline(always)]
    pub fn get(&self, key: impl IntoKey) -> Option<Peek<'_>> {
        // SAFETY: the slot is live, and a borrowed array does not change.
        self.find(key.key_ref()).map(|slot| unsafe { (*slot).peek() })
    }

    /// The fast part of [`Array::get`]: `None` also if the array is not laid out as a list.
    #[inline(always)]
    pub fn get_in_list(&self, index: i64) -> Option<Peek<'_>> {
        // SAFETY: the slot is live, and a borrowed array does not change.
        self.list_slot(index).map(|slot| unsafe { (*slot).peek() })
    }

    #[inline(always)]
    pub fn contains_key(&self, key: impl IntoKey) -> bool {
        self.find(key.key_ref()).is_some()
    }

    /// Drops up to `most` of a condemned array's last positions, and returns how many that was.
    ///
    /// # Safety
    /// Nothing looks a key up in the array afterwards.
    #[inline(always)]
    pub(crate) unsafe fn discard_last(&self, most: usize, empty_slot: impl Fn(&mut Slot)) -> usize {
        let (first, stride, end) = self.slots();
        let kept = end.saturating_sub(most);
        (kept..end).for_each(|position| empty_slot(&mut *first.byte_add(position * stride)));
        match self.form() {
            Form::Map(map) => map.forget_keys_from(kept),
            _ => self.head().len.set(kept as u32),
        }
        end - kept
    }

    /// Lets go of all that a dying array has besides its values.
    #[inline(always)]
    pub(crate) fn begin_release(&self) {
        if self.0.has_flag(HAS_CURSORS) {
            cursor::forget_array(self.0);
        }
        if let Form::Map(map) = self.form() {
            map.release_keys_from(0);
        }
    }
}

impl Clone for Array {
    #[inline(always)]
    fn clone(&self) -> Array {
        self.0.retain();
        Array(self.0)
    }
}

impl Drop for Array {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.0.is_static() {
            // SAFETY: the handle owns a count.
            unsafe { self.0.release() };
        }
    }
}

impl Default for Array {
    #[inline]
    fn default() -> Array {
        Array::new()
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(key, value)| (key, value.to_value()))).finish()
    }
}
