//! Small blocks. Each class allocates from one current page, and each page has its own free list.

use std::cell::Cell;

use super::classes::{self, CLASSES};
use super::segments::{self, Page, Status, page_of};
use super::{charge, memcheck, refund, sampling, walk};
use crate::memory;

/// How much of a fresh page is cut into blocks at a time, so that the rest stays untouched.
const CARVE_BYTES: usize = 4096;
/// How many pages are taken between looks at the clock.
const PAGES_PER_DECAY_CHECK: u32 = 16;

#[repr(transparent)]
struct NoPage(Page);

// SAFETY: it has no free block, so it is only ever read.
unsafe impl Sync for NoPage {}

/// Stands in for the current page of a class that has none, so that the fast path needs no test.
static NO_PAGE: NoPage = NoPage(Page::empty());

type Link = Cell<Option<&'static Page>>;

thread_local! {
    static CURRENT: [Cell<*const Page>; CLASSES] = const { [const { Cell::new(&raw const NO_PAGE.0) }; CLASSES] };
    /// The first and last of each class's partial pages. Using the oldest gives frees time to add up.
    static PARTIAL: [(Link, Link); CLASSES] = const { [const { (Cell::new(None), Cell::new(None)) }; CLASSES] };
    static PAGES_TAKEN: Cell<u32> = const { Cell::new(0) };
}

#[inline(always)]
fn current(class: usize) -> &'static Page {
    // SAFETY: classes are below `CLASSES`, and descriptors live as long as the thread.
    CURRENT.with(|current| unsafe { &*current.get_unchecked(class).get() })
}

/// The address of the pointer to a class's current page, or to a page that is always full if every allocation has to be seen.
pub(super) fn current_address(class: usize) -> usize {
    static NEVER_CURRENT: &NoPage = &NO_PAGE;
    if cfg!(feature = "valgrind") {
        return (&raw const NEVER_CURRENT).expose_provenance();
    }
    CURRENT.with(|current| current[class].as_ptr().expose_provenance())
}

#[inline(always)]
pub(super) fn allocate(class: usize) -> *mut u8 {
    let mut page = current(class);
    if page.free.get().is_null() {
        page = refill(class);
    }
    let block = page.free.get();
    // SAFETY: a free block starts with the link to the next.
    page.free.set(unsafe { block.cast::<*mut u8>().read() });
    page.used.set(page.used.get() + 1);
    charge(page.block_size());
    block
}

/// # Safety
/// The block came from [`allocate`], and is not used again.
#[inline(always)]
pub(super) unsafe fn free(block: *mut u8) {
    let page = page_of(block);
    block.cast::<*mut u8>().write(page.free.replace(block));
    refund(page.block_size());
    let used = page.used.get() - 1;
    page.used.set(used);
    if used == 0 || page.status.get() == Status::Full {
        reclassify(page);
    }
}

/// Moves a page that has just become empty, or stopped being full.
#[cold]
fn reclassify(page: &'static Page) {
    if page.status.get() == Status::Partial {
        unlink(page);
    }
    if page.used.get() == 0 {
        return segments::give_back(page);
    }
    page.status.set(Status::Partial);
    PARTIAL.with(|lists| {
        let (first, last) = &lists[usize::from(page.class.get())];
        page.next.set(None);
        page.previous.set(last.replace(Some(page)));
        page.previous.get().map_or(first, |previous| &previous.next).set(Some(page));
    });
}

fn unlink(page: &'static Page) {
    PARTIAL.with(|lists| {
        let (first, last) = &lists[usize::from(page.class.get())];
        page.previous.get().map_or(first, |previous| &previous.next).set(page.next.get());
        page.next.get().map_or(last, |next| &next.previous).set(page.previous.get());
    });
}

/// Gives a class a current page with a free block.
#[cold]
#[inline(never)]
fn refill(class: usize) -> &'static Page {
    memory::note_growth(classes::block_size(class));
    if sampling::is_on() {
        return sampling::refill(class);
    }
    let page = next_page(class, current(class));
    replace_current(class, page);
    page
}

pub(super) fn replace_current(class: usize, page: &'static Page) -> &'static Page {
    let earlier = current(class);
    CURRENT.with(|current| current[class].set(page));
    earlier
}

/// How many blocks are on a current page's free list.
fn free_blocks(page: &Page) -> usize {
    (page.carved.get() / page.block_size.get() + 1 - page.used.get()) as usize
}

/// The page to take a [sampling] batch from: this one, unless it has too few free blocks.
pub(super) fn page_for_batch(class: usize, page: &'static Page) -> &'static Page {
    let is_worthwhile =
        page.status.get() == Status::Current && free_blocks(page) * page.block_size() >= CARVE_BYTES / 2;
    if is_worthwhile { page } else { next_page(class, page) }
}

/// Takes up to `most` blocks off a current page's free list, as a list and its length. They count as used.
pub(super) fn take_batch(page: &Page, most: usize) -> (*mut u8, usize) {
    let (batch, available) = (page.free.replace(std::ptr::null_mut()), free_blocks(page));
    if most < available {
        // SAFETY: the list is longer than this, and a free block starts with the link to the next.
        unsafe {
            let last = (1..most).fold(batch, |block, _| block.cast::<*mut u8>().read());
            page.free.set(last.cast::<*mut u8>().replace(std::ptr::null_mut()));
        }
    }
    page.used.set(page.used.get() + most.min(available) as u32);
    (batch, most.min(available))
}

/// Finds more free blocks than a class's current page has, and makes their page the current one.
#[inline(always)]
fn next_page(class: usize, exhausted: &'static Page) -> &'static Page {
    if exhausted.status.get() == Status::Current {
        if carve(exhausted) {
            return exhausted;
        }
        exhausted.status.set(Status::Full);
        exhausted.used.set(exhausted.used.get() - 1);
    }
    let partial = PARTIAL.with(|lists| lists[class].0.get());
    let page = partial.inspect(|page| unlink(page)).unwrap_or_else(|| fresh_page(class));
    page.status.set(Status::Current);
    page.used.set(page.used.get() + 1);
    if classes::holds_containers(class) {
        walk::note_allocating(page);
    }
    page
}

fn fresh_page(class: usize) -> &'static Page {
    PAGES_TAKEN.set(PAGES_TAKEN.get().wrapping_add(1));
    if PAGES_TAKEN.get().is_multiple_of(PAGES_PER_DECAY_CHECK) {
        super::decay();
    }
    let page = segments::take_page();
    page.class.set(class as u8);
    page.block_size.set(classes::block_size(class) as u32);
    carve(page);
    page
}

/// Cuts more blocks for a page, and says whether there was room.
fn carve(page: &Page) -> bool {
    let ((start, size), block_size, carved) = (page.area(), page.block_size(), page.carved.get() as usize);
    let blocks = ((size - carved) / block_size).min(CARVE_BYTES.div_ceil(block_size));
    let mut next = page.free.get();
    for index in (0..blocks).rev() {
        let block = start.wrapping_add(carved + index * block_size);
        memcheck::carved(block, block_size);
        // SAFETY: the block lies in the part of the page that is not in use.
        unsafe { block.cast::<*mut u8>().write(next) };
        next = block;
    }
    page.free.set(next);
    page.carved.set((carved + blocks * block_size) as u32);
    blocks > 0
}
