//! Raw memory that counts towards `memory_limit`.

use std::cell::Cell;

use crate::cell::{CellPtr, Header, Kind};
use crate::{OutOfMemory, memory};

const DATA: usize = size_of::<Header>();

thread_local! {
    static USAGE: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn usage() -> usize {
    USAGE.get()
}

/// Uninitialised bytes, aligned to 8, such as a VM stack. The collector does not look inside.
pub struct Block(CellPtr);

impl Block {
    #[inline]
    pub fn new(size: usize) -> Result<Block, OutOfMemory> {
        memory::check(size)?;
        let block = Block(super::allocate(Kind::Block, DATA + size));
        USAGE.set(usage() + block.charge());
        Ok(block)
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *mut u8 {
        self.0.at(DATA)
    }

    pub(crate) fn cell(&self) -> CellPtr {
        self.0
    }

    /// The usable bytes, which may be more than were asked for.
    #[inline]
    pub fn size(&self) -> usize {
        super::size_of_cell(self.0) - DATA
    }

    #[inline]
    fn charge(&self) -> usize {
        super::charge_of(self.0)
    }

    /// Grows or shrinks the block, which may move. Its first `used` bytes are kept, as far as they fit.
    pub fn resize(&mut self, used: usize, size: usize) -> Result<(), OutOfMemory> {
        memory::check(size.saturating_sub(self.size())).map_err(|_| OutOfMemory::new(size))?;
        USAGE.set(usage() - self.charge());
        // SAFETY: the block's only pointer is replaced.
        self.0 = unsafe { super::resize(self.0, DATA + used.min(size).min(self.size()), DATA + size) };
        USAGE.set(usage() + self.charge());
        Ok(())
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        USAGE.set(usage() - self.charge());
        // SAFETY: the block owns its cell.
        unsafe { super::free(self.0) };
    }
}
