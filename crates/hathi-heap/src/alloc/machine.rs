//! The allocator's fast path, as machine code takes it.

use std::mem::offset_of;

use super::segments::Page;
use super::{USAGE, classes, pages};
use crate::cell::{Header, Kind};

/// A page's first free block, or null. A free block starts with the address of the next.
pub const PAGE_FREE: i32 = offset_of!(Page, free) as i32;
/// A `u32` that counts its blocks in use.
pub const PAGE_USED: i32 = offset_of!(Page, used) as i32;

/// How to allocate small cells of one kind and size on this thread: take the current page's first free block, if it has one,
/// count it there and in the usage, and write these words at its start.
pub struct Allocator {
    /// The address of the pointer to that page.
    pub page: usize,
    /// The address of a word that counts bytes.
    pub usage: usize,
    pub bytes: usize,
    pub words: Vec<u64>,
}

impl Allocator {
    /// `rest` are the words after the header.
    pub(crate) fn new(kind: Kind, size: usize, rest: &[u64]) -> Allocator {
        assert!(size <= classes::MAX_SMALL);
        // SAFETY: a header is eight bytes, with no padding.
        let (class, header) =
            (classes::class_for(size, kind), unsafe { std::mem::transmute::<Header, u64>(Header::new(kind, 1, 0)) });
        let usage = USAGE.with(|usage| usage.as_ptr().expose_provenance());
        Allocator {
            page: pages::current_address(class),
            usage,
            bytes: classes::block_size(class),
            words: [&[header], rest].concat(),
        }
    }
}
