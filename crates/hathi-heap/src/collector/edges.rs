//! The containers that a cell refers to.

use std::ops::Range;

use crate::cell::{CellPtr, Kind, state};
use crate::object::WEAKLY_KNOWN;
use crate::{Array, Object, Ref, Resource, Slot, Tracer};

/// How many slots of a large array are scanned at a time.
pub(super) const CHUNK: usize = 1024;

/// Visits every edge of a live container but those of weak maps, and returns the work that took.
#[inline(always)]
pub(super) fn for_each(cell: CellPtr, mut visit: impl FnMut(CellPtr)) -> usize {
    // SAFETY: each arm has tested the kind.
    unsafe {
        match cell.kind {
            Kind::Array => for_each_element(cell, 0..usize::MAX, visit),
            Kind::Ref => in_slots(Ref::slot_of(cell), 0, 0..1, visit),
            Kind::Object => {
                let object = Object::lend(&cell);
                let class = object.class_id().registered();
                let mut attached = 0;
                if object.has_attachments(class) {
                    object.trace_attachments(&mut Tracer::new(&mut |target| {
                        attached += 1;
                        visit(target);
                    }));
                }
                attached + in_slots(object.slot(0), size_of::<Slot>(), 0..class.all_slots, visit)
            }
            _ => {
                Resource::lend(&cell).trace_edges(&mut Tracer::new(&mut visit));
                1
            }
        }
    }
}

/// Visits the edges of an array at those of the positions that it has.
#[inline(always)]
fn for_each_element(array: CellPtr, positions: Range<usize>, visit: impl FnMut(CellPtr)) -> usize {
    // SAFETY: callers pass only arrays, and the positions are cut to the array's.
    unsafe {
        let (first, stride, end) = Array::lend(&array).slots();
        in_slots(first, stride, positions.start..positions.end.min(end), visit)
    }
}

/// # Safety
/// There is a live slot at each of the positions.
#[inline(always)]
unsafe fn in_slots(
    first: *const Slot,
    stride: usize,
    positions: Range<usize>,
    mut visit: impl FnMut(CellPtr),
) -> usize {
    for position in positions.clone() {
        let slot = &*first.byte_add(position * stride);
        if slot.tag().is_container()
            && let Some(target) = slot.counted_cell()
        {
            visit(target);
        }
    }
    positions.len()
}

/// The scan of an array too large for one slice.
///
/// It goes from the end to the start. Shifting and closing gaps only move elements towards the start,
/// so they cannot carry one past it.
pub(super) struct Scan {
    pub array: crate::alloc::Handle,
    /// The positions from here on have been scanned.
    done_from: usize,
}

impl Scan {
    #[inline(always)]
    pub fn of(cell: CellPtr) -> Option<Scan> {
        (cell.has_state(state::LARGE) && cell.kind == Kind::Array).then(|| {
            // SAFETY: the kind has just been tested.
            Scan { array: crate::alloc::Handle::of(cell), done_from: unsafe { Array::lend(&cell) }.end_position() }
        })
    }

    /// Scans one more chunk of `array`, the cell that the handle now names, and says whether any is left.
    #[inline]
    pub fn advance(&mut self, array: CellPtr, visit: impl FnMut(CellPtr)) -> bool {
        let start = self.done_from.saturating_sub(CHUNK);
        for_each_element(array, start..std::mem::replace(&mut self.done_from, start), visit);
        start > 0
    }
}

#[inline(always)]
pub(super) fn is_weakly_known(cell: CellPtr) -> bool {
    cell.kind == Kind::Object && cell.has_flag(WEAKLY_KNOWN)
}
