//! Finding containers by walking their pages, and finding them again later.
//!
//! No list of cells is kept as they are made. Only the pages where interesting ones may be are listed,
//! which costs allocation nothing.

use super::segments::{self, Page, Status, page_of};
use super::{classes, large};
use crate::cell::{CellPtr, Kind, state};
use crate::table::heap_local;

/// Which pages to walk. Walking a list empties it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pages {
    /// Those that have been allocated from. They go on to be aged.
    Young = 0,
    Aged = 1,
    /// Those that may have a cell that is not watched.
    Unwatched = 2,
    All,
}

heap_local! {
    static LISTS: [Vec<&'static Page>; 3] = [const { Vec::new() }; 3];
}

#[inline(always)]
fn list(page: &'static Page, pages: Pages) {
    let bit = 1 << pages as u8;
    if page.listed.get() & bit == 0 {
        page.listed.set(page.listed.get() | bit);
        LISTS.with(|lists| lists.borrow_mut()[pages as usize].push(page));
    }
}

pub(super) fn note_allocating(page: &'static Page) {
    list(page, Pages::Young);
    list(page, Pages::Unwatched);
}

/// Makes sure that the next walk of [`Pages::Unwatched`] meets this cell.
#[inline(always)]
pub(crate) fn note_suspect(cell: CellPtr) {
    if !cell.has_state(state::LARGE) {
        list(page_of(cell.address()), Pages::Unwatched);
    }
}

/// Makes sure that the next walk of [`Pages::Young`] meets this cell too.
pub(crate) fn note_retrial(cell: CellPtr) {
    if !cell.has_state(state::LARGE) {
        note_allocating(page_of(cell.address()));
    }
}

fn take_list(pages: Pages) -> Vec<&'static Page> {
    if pages == Pages::All {
        return segments::all_pages();
    }
    let mut taken = LISTS.with(|lists| std::mem::take(&mut lists.borrow_mut()[pages as usize]));
    taken.iter().for_each(|page| page.listed.set(page.listed.get() & !(1 << pages as u8)));
    taken.retain(|page| holds_containers(page));
    for &page in &taken {
        if page.status.get() == Status::Current {
            note_allocating(page);
        }
        if pages == Pages::Young {
            list(page, Pages::Aged);
        }
    }
    taken
}

/// Empties a list as a walk would, without looking at its cells.
pub(crate) fn pass_over(pages: Pages) {
    take_list(pages);
}

#[inline(always)]
fn holds_containers(page: &Page) -> bool {
    page.status.get() != Status::Empty && classes::holds_containers(page.class.get().into())
}

/// A walk over the live containers of some pages, and all large ones. The program may run between steps.
pub(crate) struct Walk {
    pages: Vec<&'static Page>,
    large: Vec<Handle>,
}

impl Walk {
    pub fn new(pages: Pages) -> Walk {
        Walk { pages: take_list(pages), large: large::containers().into_iter().map(Handle::large).collect() }
    }

    /// Visits one page or large cell, and returns how many blocks that had. `visit` must not allocate or free cells.
    #[inline(always)]
    pub fn next_page(&mut self, mut visit: impl FnMut(CellPtr)) -> Option<usize> {
        // A cell without holders is in the middle of being released.
        let mut visit_if_live = |cell: CellPtr| {
            if cell.kind != Kind::Free && cell.holders() != 0 {
                visit(cell);
            }
        };
        let Some(page) = self.pages.pop() else {
            self.large.pop()?.resolve().into_iter().for_each(visit_if_live);
            return Some(1);
        };
        if !holds_containers(page) {
            return Some(0);
        }
        let (start, blocks) = (page.area().0, page.carved.get() as usize / page.block_size());
        for index in 0..blocks {
            // SAFETY: every carved block starts with a header, or with a link that reads as one.
            visit_if_live(unsafe { CellPtr::new(start.add(index * page.block_size())) });
        }
        Some(blocks)
    }
}

/// Visits every live container. `visit` must not allocate or free cells.
pub(crate) fn for_each_container(mut visit: impl FnMut(CellPtr)) {
    let mut walk = Walk::new(Pages::All);
    while walk.next_page(&mut visit).is_some() {}
}

/// Names a container that may since have been freed: a small one by its address, and a large one,
/// which may move, by its serial number.
#[derive(Clone, Copy)]
pub(crate) struct Handle(u64);

impl Handle {
    #[inline(always)]
    pub fn of(cell: CellPtr) -> Handle {
        if cell.has_state(state::LARGE) { Handle::large(large::serial(cell)) } else { Handle(cell.address() as u64) }
    }

    pub(super) fn small(block: *mut u8) -> Handle {
        Handle(block as u64)
    }

    pub(super) fn bits(self) -> u64 {
        self.0
    }

    /// As [`Handle::resolve`], for a cell of any kind and from any epoch.
    pub(super) fn find(self) -> Option<CellPtr> {
        if self.0 & 1 != 0 {
            return large::cell(self.0 >> 1);
        }
        let address = self.0 as *mut u8;
        // SAFETY: every carved block starts with a header, or with a link that reads as one.
        is_block(page_of(address), address).then(|| unsafe { CellPtr::new(address) })
    }

    fn large(serial: u64) -> Handle {
        Handle(serial << 1 | 1)
    }

    /// The block that is there now, if one is. It may be free, with no state set, or another cell.
    #[inline(always)]
    pub fn resolve(self) -> Option<CellPtr> {
        if self.0 & 1 != 0 {
            return large::container(self.0 >> 1);
        }
        let (address, page) = (self.0 as *mut u8, page_of(self.0 as *mut u8));
        // SAFETY: every carved block starts with a header, or with a link that reads as one.
        (page.is_stable() || is_container_block(page, address)).then(|| unsafe { CellPtr::new(address) })
    }
}

#[cold]
fn is_container_block(page: &Page, address: *mut u8) -> bool {
    is_block(page, address) && holds_containers(page)
}

fn is_block(page: &Page, address: *mut u8) -> bool {
    let offset = address as usize - page.area().0 as usize;
    offset < page.carved.get() as usize && offset.is_multiple_of(page.block_size())
}
