//! The header that every cell starts with, and counting.
//!
//! ```text
//!  0               4       5       6       7
//! +---------------+-------+-------+-------+------+
//! | count (i32)   | tally | flags | state | kind |
//! +---------------+-------+-------+-------+------+
//! ```
//!
//! The count's sign bit means *watched*: the collector wants to hear when the cell loses a
//! reference. So one branch after a decrement catches both "dead" and "watched". Static cells have
//! a count of zero and are never written. A free block holds a link here, whose top byte reads as
//! [`Kind::Free`].

use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;

use crate::collector::barrier;
use crate::release;

const _: () = assert!(cfg!(target_endian = "little") && size_of::<usize>() == 8 && size_of::<Header>() == 8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub(crate) enum Kind {
    Free = 0,
    Str,
    Block,
    Array,
    Object,
    Ref,
    Resource,
}

impl Kind {
    /// Whether cells of this kind can refer to others, and so be part of a cycle.
    #[inline(always)]
    pub fn is_container(self) -> bool {
        self as u8 >= Kind::Array as u8
    }
}

/// Bits of [`Header::state`].
pub(crate) mod state {
    /// The cell has a mapping of its own.
    pub const LARGE: u8 = 1;
    /// The cell has survived a young trial.
    pub const AGED: u8 = 2;
    /// The cell has survived any other trial.
    pub const OLD: u8 = 4;
    pub const ON_TRIAL: u8 = 8;
    /// The cell's edges are in the tallies of the running trial.
    pub const TALLIED: u8 = 16;
    /// The cell is garbage that has been emptied, and waits for other garbage to let go of it.
    pub const EMPTIED: u8 = 32;
    /// A [survey](crate::survey) has given the cell an id.
    pub const SURVEYED: u8 = 64;
    /// The cell is one of the heap profile's [samples](crate::sampling).
    pub const SAMPLED: u8 = 128;
}

const WATCHED: i32 = i32::MIN;

#[repr(C, align(8))]
pub(crate) struct Header {
    pub count: Cell<i32>,
    /// References from other members of the running trial.
    pub tally: Cell<u8>,
    /// Bits whose meaning depends on the kind.
    pub flags: Cell<u8>,
    pub state: Cell<u8>,
    pub kind: Kind,
}

impl Header {
    #[inline(always)]
    pub const fn new(kind: Kind, count: i32, state: u8) -> Header {
        Header { count: Cell::new(count), tally: Cell::new(0), flags: Cell::new(0), state: Cell::new(state), kind }
    }

    #[inline(always)]
    pub fn holders(&self) -> u32 {
        (self.count.get() & !WATCHED) as u32
    }

    #[inline(always)]
    pub fn is_static(&self) -> bool {
        self.count.get() == 0
    }

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.count.get() < 0
    }

    /// Whether the count is zero, and neither the collector nor a side table knows the cell.
    #[inline(always)]
    pub fn is_plainly_dead(&self) -> bool {
        (self.count.get() as u32 | u32::from(self.flags.get() | self.state.get() & (state::ON_TRIAL | state::TALLIED)))
            == 0
    }

    #[inline(always)]
    pub fn watch(&self) {
        self.count.set(self.count.get() | WATCHED);
    }

    #[inline(always)]
    pub fn increment(&self) {
        self.count.set(self.count.get().wrapping_add(1));
    }

    #[inline(always)]
    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline(always)]
    pub fn set_flag(&self, flag: u8, on: bool) {
        self.flags.set(if on { self.flags.get() | flag } else { self.flags.get() & !flag });
    }

    #[inline(always)]
    pub fn has_state(&self, bit: u8) -> bool {
        self.state.get() & bit != 0
    }

    #[inline(always)]
    pub fn set_state(&self, bit: u8, on: bool) {
        self.state.set(if on { self.state.get() | bit } else { self.state.get() & !bit });
    }
}

/// An uncounted pointer to a cell. Whoever makes one keeps the cell allocated while it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct CellPtr(NonNull<Header>);

impl CellPtr {
    /// # Safety
    /// `address` holds a header, and stays allocated while the result is used.
    #[inline(always)]
    pub const unsafe fn new(address: *mut u8) -> CellPtr {
        CellPtr(NonNull::new_unchecked(address.cast()))
    }

    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.0.as_ptr().cast()
    }

    /// The address of what lies `offset` bytes into the cell.
    #[inline(always)]
    pub fn at<T>(self, offset: usize) -> *mut T {
        self.address().wrapping_add(offset).cast()
    }

    /// Counts a new holder of a cell that may be static.
    #[inline(always)]
    pub fn retain(self) {
        if !self.is_static() {
            self.increment();
        }
    }

    /// Gives up one count, and says whether that took the slow path.
    ///
    /// # Safety
    /// The caller owns that count, so the cell is not static.
    #[inline(always)]
    pub unsafe fn release(self) -> bool {
        let count = self.count.get().wrapping_sub(1);
        self.count.set(count);
        if count <= 0 {
            release::dead_or_watched(self);
        }
        count <= 0
    }

    /// The collector's barrier: tells it that a watched cell may have lost a reference.
    #[inline(always)]
    pub fn rescue(self) {
        if self.is_watched() {
            barrier::lost_reference(self);
        }
    }

    #[inline(always)]
    pub fn unwatch(self) -> CellPtr {
        self.count.set(self.holders() as i32);
        self
    }
}

impl Deref for CellPtr {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        // SAFETY: the contract of `new`.
        unsafe { self.0.as_ref() }
    }
}

/// A cell in the program's static data.
#[repr(transparent)]
pub(crate) struct StaticCell<T>(pub T);

// SAFETY: a cell whose count is zero is never written.
unsafe impl<T> Sync for StaticCell<T> {}

impl<T> StaticCell<T> {
    #[inline(always)]
    pub const fn cell(&'static self) -> CellPtr {
        // SAFETY: `T` starts with a header, and lives for ever.
        unsafe { CellPtr::new(std::ptr::from_ref(self).cast_mut().cast()) }
    }
}
