//! What the running program tells the collector.
//!
//! | Event | Barrier |
//! |---|---|
//! | A count is lowered, a shared-or-not test fails, or a value is moved out of a slot | [`lost_reference`] |
//! | A cell dies | [`died`] |
//! | Native state is borrowed to be changed, or elements move towards an array's end | [`before_rearranging`] |
//! | An array moves to a new cell | [`moved`] |
//! | A weak reference is read | [`revive`] |
//!
//! A *rescued* cell is off trial. If its edges are in any tally it is also queued, and keeps the state
//! [`TALLIED`] until all that it refers to has been rescued too.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;

use super::edges;
use super::worklist::Worklist;
use crate::alloc::{self, Handle};
use crate::cell::CellPtr;
use crate::cell::state::{AGED, OLD, ON_TRIAL, TALLIED};
use crate::weak;

/// What becomes of a rescued cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Aged,
    Old,
    /// Old, and still watched.
    Watched,
    /// Young again, to be tried once destructors have run.
    Retried,
    Unchanged,
}

/// How final the verdict on the cells that are on trial is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Open,
    /// They are garbage, which weak references no longer reach.
    Given,
    /// They are being freed, and cannot be rescued.
    Sealed,
}

thread_local! {
    pub(super) static FATE: Cell<Fate> = const { Cell::new(Fate::Unchanged) };
    pub(super) static VERDICT: Cell<Verdict> = const { Cell::new(Verdict::Open) };
    static RESCUED: UnsafeCell<ManuallyDrop<Worklist>> = const { UnsafeCell::new(ManuallyDrop::new(Worklist::new())) };
}

#[inline(always)]
fn with_rescued<T>(use_them: impl FnOnce(&mut Worklist) -> T) -> T {
    // SAFETY: no caller's closure reaches the queue again.
    RESCUED.with(|rescued| use_them(unsafe { &mut *rescued.get() }))
}

#[inline(always)]
pub(super) fn next_rescued() -> Option<Handle> {
    with_rescued(Worklist::pop)
}

/// Takes a cell off trial, if it is on it.
#[inline(always)]
pub(super) fn rescue(cell: CellPtr) {
    if !cell.has_state(ON_TRIAL) {
        return;
    }
    let (state, fate) = (cell.state.get() & !ON_TRIAL, FATE.get());
    cell.state.set(match fate {
        Fate::Aged => state | AGED,
        Fate::Old | Fate::Watched => state | OLD,
        Fate::Retried => state & !(AGED | OLD),
        Fate::Unchanged => state,
    });
    match fate {
        Fate::Watched => {}
        Fate::Retried => alloc::note_retrial(cell.unwatch()),
        _ => alloc::note_suspect(cell.unwatch()),
    }
    if state & TALLIED != 0 {
        with_rescued(|rescued| rescued.push(Handle::of(cell)));
    }
}

/// Rescues all that a rescued cell refers to, and returns the work that took.
#[inline(always)]
pub(super) fn rescue_edges(cell: CellPtr) -> usize {
    cell.set_state(TALLIED, false);
    if edges::is_weakly_known(cell) {
        rescue_ephemerons(cell);
    }
    edges::for_each(cell, rescue)
}

#[cold]
fn rescue_ephemerons(cell: CellPtr) {
    let is_live =
        |ephemeron: &weak::Ephemeron| !ephemeron.map.has_state(ON_TRIAL) && !ephemeron.key.has_state(ON_TRIAL);
    weak::ephemerons_of(cell).into_iter().filter(is_live).for_each(|ephemeron| rescue(ephemeron.value));
}

/// A watched cell may have lost a reference.
#[cold]
pub(crate) fn lost_reference(cell: CellPtr) {
    if VERDICT.get() != Verdict::Sealed {
        rescue(cell);
    }
    alloc::note_suspect(cell.unwatch());
}

/// A cell's edges are about to change in a way that no other barrier sees.
#[inline(always)]
pub(crate) fn before_rearranging(cell: CellPtr) {
    if cell.has_state(ON_TRIAL | TALLIED) {
        rescue_with_edges(cell);
    }
}

#[cold]
fn rescue_with_edges(cell: CellPtr) {
    if VERDICT.get() == Verdict::Sealed {
        return;
    }
    rescue(cell);
    if cell.has_state(TALLIED) {
        rescue_edges(cell);
    }
}

/// A cell has lost its last holder. Says whether to release it: garbage is left for the sweep.
#[inline(always)]
pub(crate) fn died(cell: CellPtr) -> bool {
    if !cell.has_state(ON_TRIAL | TALLIED) {
        return true;
    }
    rescue_with_edges(cell);
    !cell.has_state(ON_TRIAL)
}

/// An array's elements have moved to a new cell. It was rescued before that, as it was written.
#[inline]
pub(crate) fn moved(from: CellPtr, to: CellPtr) {
    crate::survey::journal::moved(from, to);
    to.state.set(to.state.get() | from.state.get() & (AGED | OLD | TALLIED));
    if from.has_state(TALLIED) {
        from.set_state(TALLIED, false);
        with_rescued(|rescued| rescued.push(Handle::of(to)));
    }
}

/// Whether a cell that was reached through a weak reference may be held again.
pub(crate) fn revive(cell: CellPtr) -> bool {
    let is_dead = cell.holders() == 0 || (cell.has_state(ON_TRIAL) && VERDICT.get() != Verdict::Open);
    if !is_dead {
        cell.rescue();
    }
    !is_dead
}
