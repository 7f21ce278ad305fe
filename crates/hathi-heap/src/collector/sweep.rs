//! Freeing a trial's garbage.
//!
//! Each condemned cell is emptied in turn. One that loses its last holder before its turn waits for it,
//! so that no long chain falls in one slice. Cells are freed only when their count is zero, so even a
//! wrong verdict leaves no dangling pointer.

use std::time::Instant;

use super::Budget;
use super::barrier::{VERDICT, Verdict};
use super::edges::CHUNK;
use super::trial::{Phase, Trial};
use crate::cell::state::{EMPTIED, ON_TRIAL, TALLIED};
use crate::cell::{CellPtr, Kind};
use crate::{Array, Object, Ref, Resource, Slot, Value, release};

impl Trial {
    pub fn sweep(&mut self, budget: &mut Budget) -> Option<Phase> {
        let start = Instant::now();
        let next = self.empty_all(budget);
        self.report.free_time += start.elapsed();
        next
    }

    #[inline(never)]
    fn empty_all(&mut self, budget: &mut Budget) -> Option<Phase> {
        while let Some((handle, cell)) = self.next_member(budget)? {
            // SAFETY: the cell is condemned.
            if !unsafe { self.empty(cell, budget) } {
                self.pending.push(handle);
                continue;
            }
            cell.state.set(cell.state.get() & !(ON_TRIAL | TALLIED) | EMPTIED);
            if cell.unwatch().holders() == 0 {
                // SAFETY: nothing holds the cell, and it has been emptied.
                unsafe { release::free_emptied(cell) };
            }
        }
        self.report.freed = self.weight.max(0) as usize;
        VERDICT.set(Verdict::Open);
        Some(Phase::Ended)
    }

    /// Drops what a cell holds, or one chunk of a large array, and says whether it is now empty.
    ///
    /// # Safety
    /// Nothing live reaches the cell.
    #[inline(always)]
    unsafe fn empty(&mut self, cell: CellPtr, budget: &mut Budget) -> bool {
        match cell.kind {
            Kind::Object => {
                // In PHP's count, the arrays of dynamic properties and native state are parts of the object.
                let object = Object::lend(&cell);
                object.for_each_own_array(|array| self.weight -= isize::from(array.has_state(ON_TRIAL | EMPTIED)));
                self.weight += 1;
                budget.spend(object.clear(empty_slot));
            }
            Kind::Array => {
                let array = Array::lend(&cell);
                budget.spend(array.discard_last(CHUNK, empty_slot));
                if array.end_position() > 0 {
                    return false;
                }
                self.weight += 1;
            }
            Kind::Ref => empty_slot(&mut *Ref::slot_of(cell)),
            _ => Resource::lend(&cell).close(),
        }
        true
    }
}

#[inline(always)]
fn empty_slot(slot: &mut Slot) {
    match slot.counted_cell() {
        // It waits for its turn whatever its count becomes, so the slow path has nothing to add.
        Some(target) if target.has_state(ON_TRIAL) => {
            target.count.set(target.count.get() - 1);
            std::mem::forget(slot.exchange(Value::NULL));
        }
        Some(_) => slot.set(Value::NULL),
        None => {}
    }
}
