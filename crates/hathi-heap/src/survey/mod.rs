//! Looking at the heap from the inside, for snapshots and the explorer.
//!
//! A [`Node`] is an uncounted view of one cell. A [`Survey`] numbers all of them. Like a [`Place`](crate::Place),
//! neither may be kept while a cell is made or freed.

mod ids;
pub mod journal;
mod node;

pub use node::{Link, Node, Target, is_literal};

pub(crate) use self::node::intern_data_key;
use crate::alloc::{self, Blocks};
use crate::cell::{CellPtr, Kind, state};
use crate::collector;
use crate::table::{Table, new_table};

/// A numbering of all counted cells, which takes two bits for each.
pub struct Survey {
    pages: Vec<Blocks>,
    large: Vec<CellPtr>,
    large_indexes: Table<CellPtr, u32>,
    /// For each 64 blocks, which are live, and how many live ones come before them.
    live: Vec<(u64, u32)>,
    small: u32,
}

impl Survey {
    pub fn take() -> Survey {
        collector::finish_sweeping();
        let (pages, large) = (alloc::number_blocks(), alloc::large_cells());
        let mut live = vec![(0u64, 0); pages.last().map_or(0, |page| page.first + page.len).div_ceil(64)];
        for page in &pages {
            for (block, _) in (page.first..).zip(page.iter()).filter(|(_, cell)| cell.kind != Kind::Free) {
                live[block / 64].0 |= 1 << (block % 64);
            }
        }
        let mut small = 0;
        for (bits, before) in &mut live {
            *before = small;
            small += bits.count_ones();
        }
        ids::assign(&pages, &large);
        let mut large_indexes = new_table();
        large_indexes.extend(large.iter().copied().zip(small..));
        Survey { pages, large, large_indexes, live, small }
    }

    pub fn len(&self) -> usize {
        self.small as usize + self.large.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every cell, in the order of their indexes.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let small = self.pages.iter().flat_map(Blocks::iter).filter(|cell| cell.kind != Kind::Free);
        small.chain(self.large.iter().copied()).map(Node)
    }

    /// A number below [`Survey::len`].
    #[inline]
    pub fn index(&self, Node(cell): Node) -> usize {
        if cell.has_state(state::LARGE) {
            return self.large_indexes[&cell] as usize;
        }
        let block = alloc::block_number(cell);
        let (bits, before) = self.live[block / 64];
        (before + (bits & !(u64::MAX << (block % 64))).count_ones()) as usize
    }

    /// A number that the cell has in every survey, and that no other cell of this thread ever has.
    /// An array or a string that outgrows its cell moves to another.
    pub fn id(&self, Node(cell): Node) -> u64 {
        ids::of(cell)
    }
}
