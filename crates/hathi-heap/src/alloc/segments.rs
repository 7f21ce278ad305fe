//! Segments, and the pool of empty pages.
//!
//! ```text
//! | 64 descriptors | rest of page 0 | page 1 | ... | page 63 |     4 MiB, aligned to its size
//! ```
//!
//! A block's descriptor is found from its address alone. Segments stay mapped, so a descriptor is
//! valid for as long as the thread runs.

use std::cell::Cell;

use super::{memcheck, os};
use crate::table::heap_local;

const SEGMENT: usize = 4 << 20;
const PAGE: usize = 64 << 10;
const PAGES: usize = SEGMENT / PAGE;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Status {
    Empty = 0,
    /// The page that its class allocates from.
    Current,
    /// On its class's list of pages with free blocks.
    Partial,
    Full,
}

/// Describes one page. All zeroes describe an empty one.
#[repr(C, align(64))]
pub(super) struct Page {
    pub free: Cell<*mut u8>,
    /// Live blocks, plus one while the page is current.
    pub used: Cell<u32>,
    pub block_size: Cell<u32>,
    /// The bytes from the start that have been cut into blocks.
    pub carved: Cell<u32>,
    pub class: Cell<u8>,
    pub status: Cell<Status>,
    /// The lists of [`super::walk`] that the page is on.
    pub listed: Cell<u8>,
    /// The last epoch in which the page became empty.
    emptied_in: Cell<u64>,
    /// The number that the last [survey](super::blocks) gave its first block.
    pub first_block: Cell<usize>,
    pub previous: Cell<Option<&'static Page>>,
    pub next: Cell<Option<&'static Page>>,
}

const _: () = assert!(PAGES * size_of::<Page>() == os::OS_PAGE);

impl Page {
    pub const fn empty() -> Page {
        // SAFETY: zero is valid for every field.
        unsafe { std::mem::zeroed() }
    }

    #[inline(always)]
    pub fn block_size(&self) -> usize {
        self.block_size.get() as usize
    }

    /// Whether the page has had the same blocks all through this epoch.
    #[inline(always)]
    pub fn is_stable(&self) -> bool {
        self.emptied_in.get() != EPOCH.get()
    }

    /// The page's memory, and its size.
    #[inline(always)]
    pub fn area(&self) -> (*mut u8, usize) {
        let address = std::ptr::from_ref(self) as usize;
        let (segment, index) = (address & !(SEGMENT - 1), address % SEGMENT / size_of::<Page>());
        let descriptors = if index == 0 { os::OS_PAGE } else { 0 };
        ((segment + index * PAGE + descriptors) as *mut u8, PAGE - descriptors)
    }
}

/// The descriptor of the page that a small block lies in.
#[inline(always)]
pub(super) fn page_of(block: *mut u8) -> &'static Page {
    let address = block as usize;
    // SAFETY: a small block lies in a segment, which starts with its descriptors.
    unsafe { &*((address & !(SEGMENT - 1)) as *const Page).add(address % SEGMENT / PAGE) }
}

thread_local! {
    static EPOCH: Cell<u64> = const { Cell::new(0) };
}

/// Starts an epoch. No [`Handle`](super::Handle) from an earlier one may be used again.
pub(crate) fn begin_epoch() {
    EPOCH.set(EPOCH.get() + 1);
}

struct Pool {
    segments: Vec<&'static [Page; PAGES]>,
    /// Empty pages that are still resident, the longest unused first.
    resident: Vec<&'static Page>,
    /// The fewest resident pages there have been in this decay period.
    low_water: usize,
    /// How many resident pages have lain unused for a whole period.
    stale: usize,
    /// Empty pages that cost no memory.
    purged: Vec<&'static Page>,
}

heap_local! {
    static POOL: Pool = Pool { segments: Vec::new(), resident: Vec::new(), low_water: 0, stale: 0, purged: Vec::new() };
}

pub(super) fn take_page() -> &'static Page {
    POOL.with(|pool| {
        let pool = &mut *pool.borrow_mut();
        // A small heap has many pages that it hardly uses, and a large one will fill this.
        let back = |page: &&Page| {
            if pool.segments.len() > 2 {
                // SAFETY: segments stay mapped.
                unsafe { os::populate(page.area().0, page.area().1) }
            }
        };
        let page = pool.resident.pop().or_else(|| pool.purged.pop().inspect(back));
        pool.low_water = pool.low_water.min(pool.resident.len());
        pool.stale = pool.stale.min(pool.resident.len());
        page.unwrap_or_else(|| {
            let memory = os::map_aligned(SEGMENT);

            // SAFETY: the segment is zeroed, and never unmapped.
            let pages = unsafe { &*memory.cast::<[Page; PAGES]>() };
            pool.segments.push(pages);
            pool.purged.extend(pages[1..].iter().rev());
            &pages[0]
        })
    })
}

pub(super) fn give_back(page: &'static Page) {
    page.status.set(Status::Empty);
    page.free.set(std::ptr::null_mut());
    page.carved.set(0);
    page.emptied_in.set(EPOCH.get());
    POOL.with(|pool| pool.borrow_mut().resident.push(page));
}

/// Returns up to `bytes` of empty pages to the system, and says how many bytes that was.
pub(super) fn purge(bytes: usize) -> usize {
    POOL.with(|pool| {
        let pool = &mut *pool.borrow_mut();
        let count = pool.resident.len().min(bytes / PAGE);
        let pages = &mut pool.resident[..count];
        pages.sort_unstable_by_key(|page| page.area().0);
        for run in pages.chunk_by(|page, next| page.area().0.wrapping_add(page.area().1) == next.area().0) {
            // SAFETY: the pages are empty, and adjacent.
            unsafe { os::purge(run[0].area().0, run.iter().map(|page| page.area().1).sum()) };
        }
        pool.purged.extend(pool.resident.drain(..count).rev());
        (pool.low_water, pool.stale) = (pool.low_water.saturating_sub(count), pool.stale.saturating_sub(count));
        count * PAGE
    })
}

pub(super) fn end_period() {
    POOL.with(|pool| {
        let pool = &mut *pool.borrow_mut();
        pool.stale = std::mem::replace(&mut pool.low_water, pool.resident.len());
    });
}

pub(super) fn purge_stale(most: usize) -> usize {
    purge(most.min(POOL.with(|pool| pool.borrow().stale) * PAGE))
}

/// An empty page on loan to the collector. It does not count as used.
pub(crate) struct Scratch(&'static Page);

impl Scratch {
    pub const SIZE: usize = PAGE - os::OS_PAGE;

    pub fn new() -> Scratch {
        let scratch = Scratch(take_page());
        memcheck::open(scratch.as_ptr(), 0..Scratch::SIZE);
        scratch
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.area().0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        give_back(self.0);
    }
}

pub(super) fn footprint() -> usize {
    POOL.with(|pool| pool.borrow().segments.len() * SEGMENT - pool.borrow().purged.len() * PAGE)
}

pub(super) fn all_pages() -> Vec<&'static Page> {
    POOL.with(|pool| pool.borrow().segments.iter().copied().flatten().collect())
}
