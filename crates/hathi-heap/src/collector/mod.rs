//! The cycle collector: incremental trial deletion, by generation.
//!
//! Counting frees almost everything at once, so the collector looks only for cycles. Its verdicts need no
//! roots, and it never changes a live cell's count. A *trial* of a set of cells goes, in slices:
//!
//! 1. Put the set on trial, watch it, and zero its tallies.
//! 2. Tally the edges between members.
//! 3. Rescue each member whose count differs from its tally: something outside holds it.
//! 4. Rescue all that the rescued refer to. What is still on trial is garbage.
//! 5. Queue garbage with a destructor for the VM, and spare all that it reaches for the next trial.
//! 6. Empty each remaining cell. They are then freed by counting.
//!
//! The program runs between slices. The [barriers](barrier) rescue any member that loses a reference
//! meanwhile. So no survivor of step 4 lost one since step 1, and every reference to it was tallied
//! and comes from another survivor.
//!
//! ```text
//!         young trial         aged trial        collect()            loses a reference
//!   new  ------------>  aged  ---------->  old  --------->  watched  ----------------->  old
//! ```
//!
//! Edges that leave the set are not followed, so a large live graph costs a *young* or *aged* trial
//! nothing. An *old* trial takes the whole heap. [`pace`] decides which is due, and an [`estimate`] whether it is
//! worth running. [`collect`] runs at once:
//! it takes every container that is not watched and all that those reach, and leaves its survivors
//! watched, so the next call starts only from what is new or has lost a reference since.

mod audit;
pub(crate) mod barrier;
mod budget;
mod edges;
mod estimate;
mod pace;
mod statistics;
mod sweep;
mod trial;
mod worklist;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use budget::Budget;
pub use estimate::Roots;
pub(crate) use pace::note_usage;
pub use pace::{is_enabled, set_enabled, set_stressed, take_due, threshold};
pub use statistics::{Census, PAUSE_BOUNDS, Statistics, census, set_tracing, statistics};

use self::trial::Trial;
use crate::cell::CellPtr;
use crate::table::heap_local;
use crate::{Object, alloc, memory};

/// How long the program waits for one slice.
pub const SLICE: Duration = Duration::from_micros(500);
/// The work in one slice under stress, in cells and edges.
const STRESS_SLICE: usize = 48;

/// Which cells a trial takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    /// Those that have not been tried.
    Young,
    /// Those that have survived at most young trials.
    Aged,
    /// All.
    Old,
    /// Those that are not watched, and all that they reach. Only [`collect`] runs this.
    Changed,
    /// All, but the verdict is only checked, and nothing is freed.
    Rehearsal,
}

heap_local! {
    static RUNNING: Option<Box<Trial>> = None;
}

heap_local! {
    static FINALIZABLE: VecDeque<Object> = VecDeque::new();
}

/// Starts a trial, unless one is running.
pub fn begin(scope: Scope) {
    if !is_mid_trial() {
        RUNNING.with(|running| running.replace(Some(Box::new(Trial::new(scope)))));
    }
}

/// The scope of the trial that is running, if one is.
pub fn running() -> Option<Scope> {
    RUNNING.with(|running| running.borrow().as_ref().map(|trial| trial.scope))
}

/// Whether the program is running between the slices of a trial, so that barriers matter.
#[inline]
pub fn is_mid_trial() -> bool {
    RUNNING.with(|running| running.borrow().is_some())
}

/// Ends the running trial if it has reached its verdict, so that no cell is half emptied.
pub(crate) fn finish_sweeping() {
    if barrier::VERDICT.get() != barrier::Verdict::Open {
        finish();
    }
}

/// Counts a new holder for each container that passes a test, garbage included.
pub(crate) fn retain_all(mut is_wanted: impl FnMut(CellPtr) -> bool) -> Vec<CellPtr> {
    finish_sweeping();
    let mut cells = Vec::new();
    alloc::for_each_container(|cell| cells.extend(is_wanted(cell).then_some(cell)));
    cells.retain(|&cell| barrier::revive(cell));
    cells.iter().for_each(|cell| cell.increment());
    cells
}

/// Works on the running trial. If that ends, returns how many arrays and objects it freed.
///
/// No [`Place`](crate::Place) or uncounted borrow of a slot may be in use. Freeing garbage can pause
/// releases, and destructors wait in [`next_finalizable`].
pub fn advance(mut budget: Budget) -> Option<usize> {
    let mut trial = RUNNING.with(|running| running.take())?;
    let (start, before) = (Instant::now(), memory::usage());
    let has_ended = trial.advance(&mut budget);
    trial.report.reclaimed += before.saturating_sub(memory::usage());
    if trial.scope != Scope::Rehearsal {
        statistics::note_slice(&mut trial.report, start.elapsed());
    }
    if !has_ended {
        RUNNING.with(|running| running.replace(Some(trial)));
        return None;
    }
    if trial.scope != Scope::Rehearsal {
        statistics::note_trial(trial.scope, &trial.report);
        pace::note_trial(trial.scope, &trial.report);
    }
    FINALIZABLE.with(|queue| queue.borrow_mut().append(&mut std::mem::take(&mut trial.finalizable).into()));
    Some(trial.report.freed)
}

/// Notes that a stack has been rescued. Enough of those make a slice due, so that a program which switches
/// between fibers or generators without allocating does not pay for the barrier for ever.
pub fn note_stack_rescued() {
    thread_local! {
        static RESCUED: std::cell::Cell<u8> = const { std::cell::Cell::new(0) };
    }
    if RESCUED.replace(RESCUED.get().wrapping_add(1)) == u8::MAX {
        crate::attention::raise(crate::attention::Reason::CollectionDue);
    }
}

/// Does the work that [`take_due`] has announced: one slice, of a new trial if it is time for one.
pub fn step(roots: Roots) {
    if pace::is_due() && !has_finalizable() && running().is_none_or(|scope| scope == Scope::Rehearsal) {
        finish();
        pace::choose(roots).inspect(|&scope| begin(scope));
    }
    if pace::is_stressed() {
        begin(Scope::Rehearsal);
    }
    let is_rehearsal = running() == Some(Scope::Rehearsal);
    advance(if is_rehearsal { Budget::work(STRESS_SLICE) } else { Budget::time(SLICE) });
    pace::note_slice(has_finalizable() || running().is_some_and(|scope| scope != Scope::Rehearsal));
}

/// Ends the running trial, if there is one, and returns how many arrays and objects it freed.
pub fn finish() -> usize {
    advance(Budget::UNLIMITED).unwrap_or(0)
}

/// Finds all garbage now, and returns how many arrays and objects it freed. What the objects in
/// [`next_finalizable`] reach is freed by another call, once those have been dealt with.
pub fn collect() -> usize {
    let earlier = finish();
    begin(Scope::Changed);
    let freed = earlier + finish();
    pace::note_slice(has_finalizable());
    freed
}

pub fn has_finalizable() -> bool {
    FINALIZABLE.with(|queue| !queue.borrow().is_empty())
}

/// The next garbage object whose destructor or finalizer must run, already marked as destructed.
pub fn next_finalizable() -> Option<Object> {
    let mut queue = std::iter::from_fn(|| FINALIZABLE.with(|queue| queue.borrow_mut().pop_front()));
    queue.find(|object| !object.is_destructed()).inspect(Object::mark_destructed)
}

/// Runs one slice of the running trial, and says whether there was one to run.
pub(crate) fn use_idle_time() -> bool {
    let has_work = is_enabled() && is_mid_trial();
    if has_work && advance(Budget::time(SLICE)).is_some() && has_finalizable() {
        pace::announce();
    }
    has_work
}
