//! Copies and moves of cells, which no comparison of two surveys could tell from new cells.

use crate::cell::CellPtr;
use crate::table::heap_local;

/// Cells are named by [`Node::address`](super::Node::address), and may have been freed since.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Entry {
    /// A shared array was copied in order to be written.
    Copied { from: usize, to: usize },
    /// A cell changed its size or its layout.
    Moved { from: usize, to: usize },
}

thread_local! {
    static IS_KEPT: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

heap_local! {
    static ENTRIES: Vec<Entry> = Vec::new();
}

/// What has happened since the last call. The first call starts the journal.
pub fn take() -> Vec<Entry> {
    IS_KEPT.set(true);
    ENTRIES.with(|entries| entries.take())
}

#[cold]
fn add(entry: Entry) {
    ENTRIES.with(|entries| entries.borrow_mut().push(entry));
}

#[inline(always)]
pub(crate) fn copied(from: CellPtr, to: CellPtr) {
    if IS_KEPT.get() {
        add(Entry::Copied { from: from.address().addr(), to: to.address().addr() });
    }
}

#[inline(always)]
pub(crate) fn moved(from: CellPtr, to: CellPtr) {
    if IS_KEPT.get() {
        add(Entry::Moved { from: from.address().addr(), to: to.address().addr() });
    }
}
