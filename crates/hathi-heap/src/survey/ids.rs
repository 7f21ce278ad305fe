//! Ids that last from one survey to the next, at no cost in between.
//!
//! A survey sets a bit in each cell's header. A block that is freed and used again gets a new header, so a cell
//! that has the bit is the one that was at its address before. A small cell's id is its place in its page plus a
//! base, and a page remembers the bases as runs: one, until its blocks are used again.

use crate::alloc::{self, Blocks};
use crate::cell::{CellPtr, Kind, state};
use crate::table::{Table, heap_local, new_table};

/// The place of a run's first block, and its base.
type Run = (usize, u64);

struct Ids {
    /// By the page's address.
    pages: Table<usize, Vec<Run>>,
    /// By serial number.
    large: Table<u64, u64>,
    next: u64,
}

heap_local! {
    static IDS: Ids = Ids { pages: new_table(), large: new_table(), next: 0 };
}

fn base_at(runs: &[Run], place: usize) -> u64 {
    runs[runs.partition_point(|&(start, _)| start <= place) - 1].1
}

/// Marks a cell as surveyed, and says whether it was before.
fn mark(cell: CellPtr) -> bool {
    let was_marked = cell.has_state(state::SURVEYED);
    cell.set_state(state::SURVEYED, true);
    was_marked
}

pub(super) fn assign(pages: &[Blocks], large: &[CellPtr]) {
    IDS.with(|ids| {
        let ids = &mut *ids.borrow_mut();
        let mut earlier = std::mem::replace(&mut ids.pages, new_table());
        for page in pages {
            let (old, fresh) = (earlier.remove(&page.address()).unwrap_or_default(), ids.next);
            let mut runs: Vec<Run> = Vec::new();
            for (place, cell) in page.iter().enumerate().filter(|(_, cell)| cell.kind != Kind::Free) {
                let base = if mark(cell) { base_at(&old, place) } else { fresh };
                ids.next = ids.next.max(base + place as u64 + 1);
                if runs.last().is_none_or(|&(_, last)| last != base) {
                    runs.push((place, base));
                }
            }
            ids.pages.insert(page.address(), runs);
        }
        let earlier = std::mem::replace(&mut ids.large, new_table());
        for serial in large.iter().map(|&cell| alloc::large_serial(cell)) {
            let id = earlier.get(&serial).copied().unwrap_or(ids.next);
            ids.next = ids.next.max(id + 1);
            ids.large.insert(serial, id);
        }
    });
}

pub(super) fn of(cell: CellPtr) -> u64 {
    IDS.with(|ids| {
        if cell.has_state(state::LARGE) {
            return ids.borrow().large[&alloc::large_serial(cell)];
        }
        let (page, place) = alloc::place_in_page(cell);
        base_at(&ids.borrow().pages[&page], place) + place as u64
    })
}
