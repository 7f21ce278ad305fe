//! Finding containers by walking their pages.
//!
//! The collector keeps no list of cells. It keeps lists of the pages where interesting cells may be,
//! which costs allocation nothing and cannot dangle.

use super::segments::{self, Page, Status, page_of};
use super::{classes, large};
use crate::cell::{CellPtr, Kind, state};
use crate::table::heap_local;

/// Which pages to walk. Walking a list empties it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pages {
    /// Those that have been allocated from.
    Young = 0,
    /// Those that may have a cell that is not watched.
    Unwatched = 1,
    All,
}

heap_local! {
    static LISTS: [Vec<&'static Page>; 2] = [Vec::new(), Vec::new()];
}

#[inline]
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
#[inline]
pub(crate) fn note_suspect(cell: CellPtr) {
    if !cell.has_state(state::LARGE) {
        list(page_of(cell.address()), Pages::Unwatched);
    }
}

/// Makes sure that the next trial of either scope takes this cell again.
pub(crate) fn note_retrial(cell: CellPtr) {
    cell.rescue();
    if !cell.has_state(state::LARGE) {
        note_allocating(page_of(cell.address()));
    }
}

/// Visits the live containers of some pages, and all large ones. `visit` must not allocate or free.
#[inline]
pub(crate) fn for_each_container(pages: Pages, mut visit: impl FnMut(CellPtr)) {
    let chosen = match pages {
        Pages::All => segments::all_pages(),
        _ => LISTS.with(|lists| std::mem::take(&mut lists.borrow_mut()[pages as usize])),
    };
    // A cell without holders is in the middle of being released.
    let mut visit_if_live = |cell: CellPtr| {
        if cell.kind != Kind::Free && cell.holders() != 0 {
            visit(cell);
        }
    };
    for page in chosen {
        page.listed.set(page.listed.get() & !(1 << pages as u8));
        if page.status.get() == Status::Empty || !classes::holds_containers(page.class.get().into()) {
            continue;
        }
        if page.status.get() == Status::Current {
            note_allocating(page);
        }
        let start = page.area().0;
        for offset in (0..page.carved.get() as usize).step_by(page.block_size()) {
            // SAFETY: every carved block starts with a header, or with a link that reads as one.
            visit_if_live(unsafe { CellPtr::new(start.add(offset)) });
        }
    }
    large::containers().into_iter().for_each(visit_if_live);
}
