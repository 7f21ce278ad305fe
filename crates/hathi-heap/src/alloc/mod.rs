//! The allocator.
//!
//! Cells of up to 32 KiB come from [pages](pages), each of one [size class](classes). Containers
//! have pages of their own, which the collector walks. Larger cells get a [mapping](large) each.
//! Static cells come from the system's allocator, and are never freed.

mod block;
mod blocks;
mod classes;
mod large;
pub(crate) mod machine;
mod memcheck;
mod os;
mod pages;
pub mod sampling;
mod segments;
mod walk;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub use block::Block;
pub(crate) use block::usage as block_usage;
pub(crate) use blocks::{Blocks, block_number, number_blocks, place_in_page};
pub(crate) use large::{cells as large_cells, serial as large_serial};
pub(crate) use os::system_can_supply;
pub(crate) use segments::{Scratch, begin_epoch};
pub(crate) use walk::{Handle, Pages, Walk, for_each_container, note_retrial, note_suspect, pass_over};

use self::memcheck::RED_ZONE;
use crate::cell::{CellPtr, Header, Kind, state};

/// Memory that lies unused for one whole period goes back to the system at the end of it.
pub(crate) const DECAY_PERIOD: Duration = Duration::from_millis(400);
/// The most pages given back in one go, in bytes, which keeps that from being a pause.
const PURGED_AT_ONCE: usize = 2 << 20;
const STATIC_CHUNK: usize = 32 << 10;

thread_local! {
    static USAGE: Cell<usize> = const { Cell::new(0) };
    static LAST_DECAY: Cell<Option<Instant>> = const { Cell::new(None) };
    /// The unused end of the chunk that static cells are cut from, and its size.
    static STATIC_SPACE: Cell<(*mut u8, usize)> = const { Cell::new((std::ptr::null_mut(), 0)) };
}

#[inline(always)]
pub(crate) fn usage() -> usize {
    USAGE.get()
}

#[inline(always)]
fn charge(bytes: usize) {
    USAGE.set(USAGE.get().wrapping_add(bytes));
}

#[inline(always)]
fn refund(bytes: usize) {
    USAGE.set(USAGE.get().wrapping_sub(bytes));
}

pub(crate) fn footprint() -> usize {
    segments::footprint() + large::footprint()
}

/// A cell of at least `size` bytes, with a count of one. All but its header is uninitialised.
#[inline(always)]
pub(crate) fn allocate(kind: Kind, size: usize) -> CellPtr {
    if size > classes::MAX_SMALL - RED_ZONE {
        return large::allocate(kind, size);
    }
    let block = pages::allocate(classes::class_for(size + RED_ZONE, kind));
    memcheck::allocated(block);
    // SAFETY: the block is ours, and has room for a header.
    unsafe {
        block.cast::<Header>().write(Header::new(kind, 1, 0));
        CellPtr::new(block)
    }
}

/// # Safety
/// The cell came from [`allocate`], and is not used again.
#[inline(always)]
pub(crate) unsafe fn free(cell: CellPtr) {
    if cell.has_state(state::LARGE) {
        large::free(cell)
    } else if memcheck::is_watching() {
        memcheck::quarantine(cell.address())
    } else {
        pages::free(cell.address())
    }
}

/// The bytes that a counted cell may use.
#[inline(always)]
pub(crate) fn size_of_cell(cell: CellPtr) -> usize {
    if cell.has_state(state::LARGE) {
        large::size(cell)
    } else {
        segments::page_of(cell.address()).block_size() - RED_ZONE
    }
}

/// What a counted cell adds to the usage.
#[inline]
pub(crate) fn charge_of(cell: CellPtr) -> usize {
    size_of_cell(cell) + if cell.has_state(state::LARGE) { large::PREFIX } else { RED_ZONE }
}

/// Gives a cell a new size, keeping its header and the rest of its first `used` bytes.
///
/// # Safety
/// The cell came from [`allocate`], and only the returned pointer is used afterwards.
pub(crate) unsafe fn resize(cell: CellPtr, used: usize, size: usize) -> CellPtr {
    if cell.has_state(state::LARGE) {
        if let Some(resized) = large::resize(cell, size) {
            return resized;
        }
    } else if size <= classes::MAX_SMALL - RED_ZONE
        && classes::block_size(classes::class_for(size + RED_ZONE, cell.kind)) == size_of_cell(cell) + RED_ZONE
    {
        return cell;
    }
    let moved = allocate(cell.kind, size);
    let header = size_of::<Header>();
    moved.at::<u8>(header).copy_from_nonoverlapping(cell.at(header), used - header);
    moved.flags.set(cell.flags.get());
    crate::collector::barrier::moved(cell, moved);
    free(cell);
    moved
}

/// Zeroed room for a static cell, whose header the caller writes.
pub(crate) fn allocate_static(size: usize) -> CellPtr {
    let leak = |size: usize| vec![0u64; size / 8].leak().as_mut_ptr().cast::<u8>();
    let size = size.next_multiple_of(8);
    let address = if size > STATIC_CHUNK / 8 {
        leak(size)
    } else {
        let (space, room) = STATIC_SPACE.get();
        let (space, room) = if room < size { (leak(STATIC_CHUNK), STATIC_CHUNK) } else { (space, room) };
        STATIC_SPACE.set((space.wrapping_add(size), room - size));
        space
    };
    // SAFETY: zeroes are a valid header, and the memory is never freed.
    unsafe { CellPtr::new(address) }
}

/// Returns all unused memory to the system, and says how many bytes that was.
pub(crate) fn trim() -> usize {
    segments::purge(usize::MAX) + large::purge_cache()
}

/// Returns some of the memory that has lain unused for a whole period, and says whether there may be more.
pub(crate) fn decay() -> bool {
    let now = Instant::now();
    if LAST_DECAY.get().is_none_or(|last| now - last >= DECAY_PERIOD) {
        LAST_DECAY.set(Some(now));
        segments::end_period();
        large::decay();
    }
    segments::purge_stale(PURGED_AT_ONCE) > 0
}
