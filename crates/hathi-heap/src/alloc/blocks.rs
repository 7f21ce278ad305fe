//! Numbering every block of every page, for a [survey](crate::survey).

use super::segments::{self, Status, page_of};
use crate::cell::CellPtr;

/// The blocks of one page, free ones included.
pub(crate) struct Blocks {
    start: *mut u8,
    size: usize,
    /// The number of the first.
    pub first: usize,
    pub len: usize,
}

impl Blocks {
    pub fn address(&self) -> usize {
        self.start.addr()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = CellPtr> {
        // SAFETY: every carved block starts with a header, or with a link that reads as one.
        (0..self.len).map(|place| unsafe { CellPtr::new(self.start.add(place * self.size)) })
    }
}

/// Lists the pages in use, and numbers their blocks from zero.
pub(crate) fn number_blocks() -> Vec<Blocks> {
    let mut next = 0;
    let in_use = segments::all_pages().into_iter().filter(|page| page.status.get() != Status::Empty);
    let number = |page: &segments::Page| {
        let (first, len) = (next, page.carved.get() as usize / page.block_size());
        page.first_block.set(first);
        next += len;
        Blocks { start: page.area().0, size: page.block_size(), first, len }
    };
    in_use.map(number).collect()
}

/// The address of a small cell's page, and which of its blocks the cell is.
#[inline]
pub(crate) fn place_in_page(cell: CellPtr) -> (usize, usize) {
    let page = page_of(cell.address());
    let start = page.area().0.addr();
    (start, ((cell.address().addr() - start) as u32 / page.block_size.get()) as usize)
}

/// The number that [`number_blocks`] gave a small cell.
#[inline]
pub(crate) fn block_number(cell: CellPtr) -> usize {
    page_of(cell.address()).first_block.get() + place_in_page(cell).1
}
