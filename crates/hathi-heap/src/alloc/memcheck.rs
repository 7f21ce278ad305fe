//! Shows cells to Valgrind's Memcheck. Without the feature `valgrind`, all of this compiles to nothing.
//!
//! ```text
//! | header | body | red zone |     one small block
//! ```
//!
//! Memcheck is told of the body as if `malloc` had made it. The header stays open, since the collector reads those of free
//! blocks. A freed block waits in a queue, so that a stale pointer meets closed memory and not the next cell; a count that
//! changed meanwhile is found when the block leaves the queue.

use std::collections::VecDeque;
use std::ops::Range;

use super::segments::page_of;
use super::{charge, pages, refund};
use crate::cell::Header;
use crate::table::heap_local;

const IS_ON: bool = cfg!(feature = "valgrind");
pub(super) const RED_ZONE: usize = if IS_ON { 16 } else { 0 };
const HEADER: usize = size_of::<Header>();
const QUARANTINED_BLOCKS: usize = 4096;

/// Valgrind's client requests.
enum Request {
    IsRunning = 0x1001,
    Allocated = 0x1301,
    Freed = 0x1302,
    MakeInaccessible = 0x4d43_0000,
    MakeUndefined = 0x4d43_0001,
}

heap_local! {
    static QUARANTINE: VecDeque<*mut u8> = VecDeque::new();
}

#[cfg(feature = "valgrind")]
fn send(request: Request, address: *mut u8, size: usize) -> usize {
    let (words, mut answer) = ([request as usize, address.addr(), size, 0, 0, 0], 0);
    // SAFETY: the rotations add up to two full turns, so on a real processor the sequence does nothing.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack)
        );
    }
    answer
}

#[cfg(not(feature = "valgrind"))]
#[inline(always)]
fn send(_: Request, _: *mut u8, _: usize) -> usize {
    0
}

#[inline(always)]
pub(super) fn is_watching() -> bool {
    send(Request::IsRunning, std::ptr::null_mut(), 0) != 0
}

/// These bytes after `start` may be written, and then read.
#[inline(always)]
pub(super) fn open(start: *mut u8, bytes: Range<usize>) {
    send(Request::MakeUndefined, start.wrapping_add(bytes.start), bytes.len());
}

/// These bytes after `start` may not be touched.
#[inline(always)]
pub(super) fn close(start: *mut u8, bytes: Range<usize>) {
    send(Request::MakeInaccessible, start.wrapping_add(bytes.start), bytes.len());
}

#[inline(always)]
pub(super) fn carved(block: *mut u8, size: usize) {
    open(block, 0..HEADER);
    close(block, HEADER..size);
}

#[inline(always)]
pub(super) fn allocated(block: *mut u8) {
    if IS_ON {
        send(Request::Allocated, block.wrapping_add(HEADER), page_of(block).block_size() - HEADER - RED_ZONE);
    }
}

/// Frees a small block, later.
///
/// # Safety
/// As for [`pages::free`].
pub(super) unsafe fn quarantine(block: *mut u8) {
    send(Request::Freed, block.add(HEADER), 0);
    // Zeroes are the header of a free block.
    block.cast::<u64>().write(0);
    refund(page_of(block).block_size());
    let oldest = QUARANTINE.with(|queue| {
        let queue = &mut *queue.borrow_mut();
        queue.push_back(block);
        (queue.len() > QUARANTINED_BLOCKS).then(|| queue.pop_front()).flatten()
    });
    if let Some(block) = oldest {
        assert_eq!(block.cast::<u64>().read(), 0, "the header of a freed cell was written to");
        charge(page_of(block).block_size());
        pages::free(block);
    }
}
