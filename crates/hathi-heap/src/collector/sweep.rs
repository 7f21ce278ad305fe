//! Freeing a trial's garbage, so that neither a long chain nor a large array falls in one slice.

use std::time::Instant;

use super::Budget;
use super::barrier::{VERDICT, Verdict};
use super::edges::CHUNK;
use super::trial::{Phase, Trial};
use crate::cell::state::{ON_TRIAL, TALLIED};
use crate::cell::{CellPtr, Kind};
use crate::{Array, Object, Ref, Resource, Value};

impl Trial {
    pub fn sweep(&mut self, budget: &mut Budget) -> Option<Phase> {
        let start = Instant::now();
        let next = match self.phase {
            Phase::Hold => self.hold(budget),
            Phase::Clear => self.clear(budget),
            _ => self.release(budget),
        };
        self.report.free_time += start.elapsed();
        next
    }

    /// Gives each cell an extra count. It stays on trial, which keeps weak references away from it.
    fn hold(&mut self, budget: &mut Budget) -> Option<Phase> {
        while let Some((handle, cell)) = self.next_member(budget)? {
            cell.set_state(TALLIED, false);
            cell.count.set(cell.holders() as i32 + 1);
            self.weight += weight(cell);
            self.passed.push(handle);
        }
        self.report.freed = self.weight.max(0) as usize;
        Some(Phase::Clear)
    }

    fn clear(&mut self, budget: &mut Budget) -> Option<Phase> {
        while let Some((handle, cell)) = self.next_member(budget)? {
            // SAFETY: each arm has tested the kind, and nothing live reaches the cell.
            unsafe {
                match cell.kind {
                    Kind::Object => budget.spend(Object::lend(&cell).clear()),
                    Kind::Ref => (*Ref::slot_of(cell)).set(Value::NULL),
                    Kind::Resource => Resource::lend(&cell).close(),
                    _ => {
                        let array = Array::lend(&cell);
                        budget.spend(array.discard_last(CHUNK));
                        if array.end_position() > 0 {
                            self.pending.push(handle);
                            continue;
                        }
                    }
                }
            }
            self.passed.push(handle);
        }
        Some(Phase::Release)
    }

    fn release(&mut self, budget: &mut Budget) -> Option<Phase> {
        while let Some((_, cell)) = self.next_member(budget)? {
            cell.set_state(ON_TRIAL, false);
            // SAFETY: this is the count that `hold` gave it.
            unsafe { cell.release() };
        }
        VERDICT.set(Verdict::Open);
        Some(Phase::Ended)
    }
}

/// What a condemned cell adds to PHP's count of arrays and objects. The arrays that hold an object's
/// dynamic properties and native state are parts of that object.
fn weight(cell: CellPtr) -> isize {
    match cell.kind {
        Kind::Array => 1,
        Kind::Object => {
            // SAFETY: the kind has just been tested.
            let (object, mut weight) = (unsafe { Object::lend(&cell) }, 1);
            object.for_each_own_array(|array| weight -= isize::from(array.has_state(ON_TRIAL)));
            weight
        }
        _ => 0,
    }
}
