//! The cycle collector: trial deletion, by generation.
//!
//! Counting frees almost everything at once, so the collector looks only for cycles. It needs no
//! roots. A *trial* of a set of cells goes:
//!
//! 1. Put the set on trial, and zero its tallies.
//! 2. Tally the edges between members.
//! 3. Acquit each member whose count differs from its tally: something outside holds it.
//! 4. Acquit all that those reach. What is still on trial is garbage.
//! 5. Hand garbage with a destructor to the VM, and spare all that it reaches until the next trial.
//! 6. Give each remaining cell an extra count, clear its slots, and drop those counts. Freeing by
//!    counting means that even a wrong verdict leaves no dangling pointer.
//!
//! ```text
//!            young trial              full trial                loses a reference
//!   new  ---------------->  old  ------------------>  watched  ------------------>  old
//! ```
//!
//! A *young* trial takes the containers made since the last one, and follows no edge out of that set,
//! so a large live graph costs it nothing. A *full* trial takes every container that is not watched,
//! and all that those reach. Its survivors are watched, so the next one starts only from what is new
//! or has lost a reference since.
//!
//! Trials are paced by the growth of the heap, and back off while they find little. A program that
//! frees all it makes never pays for one.

mod trial;

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::attention::{self, Reason};
use crate::{Object, memory};

/// The least growth between young trials.
const MIN_STEP: usize = 2 << 20;
/// The least usage at which a full trial is due.
const MIN_FULL_USAGE: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    Young,
    Full,
}

/// The outcome of a trial.
#[must_use]
pub struct Collection {
    /// How many arrays and objects were freed.
    pub freed: usize,
    /// Garbage whose destructor or finalizer must run, in order of id and already marked as
    /// destructed. Once that is done and these are dropped, another trial of the same scope frees them.
    pub to_finalize: Vec<Object>,
}

/// What `gc_status` reports.
#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub runs: usize,
    pub freed: usize,
    pub time: Duration,
    /// The part of `time` spent freeing garbage.
    pub free_time: Duration,
}

#[derive(Clone, Copy)]
struct Pace {
    is_enabled: bool,
    is_stressed: bool,
    /// The lowest usage since the last trial.
    floor: usize,
    /// The growth over the floor at which the next trial is due.
    step: usize,
    /// The usage from which that trial is a full one.
    full_at: usize,
}

thread_local! {
    static PACE: Cell<Pace> = const { Cell::new(Pace { is_enabled: true, is_stressed: false, floor: 0, step: MIN_STEP, full_at: MIN_FULL_USAGE }) };
    static STATISTICS: Cell<Statistics> = const { Cell::new(Statistics { runs: 0, freed: 0, time: Duration::ZERO, free_time: Duration::ZERO }) };
}

/// Whether trials fall due by themselves.
pub fn is_enabled() -> bool {
    PACE.get().is_enabled
}

pub fn set_enabled(is_enabled: bool) {
    PACE.set(Pace { is_enabled, ..PACE.get() });
}

/// The growth of the heap, in bytes, at which the next trial falls due.
pub fn threshold() -> usize {
    PACE.get().step
}

/// Keeps a full trial due at all times, to test that all that is live is held or traced rightly.
pub fn set_stressed(is_stressed: bool) {
    PACE.set(Pace { is_stressed, ..PACE.get() });
    note_stress();
}

fn note_stress() {
    if PACE.get().is_stressed {
        PACE.set(Pace { full_at: 0, ..PACE.get() });
        attention::raise(Reason::CollectionDue);
    }
}

pub fn statistics() -> Statistics {
    STATISTICS.get()
}

pub(crate) fn note_usage(usage: usize) {
    let pace = PACE.get();
    if usage < pace.floor {
        PACE.set(Pace { floor: usage, ..pace });
    } else if pace.is_enabled && usage - pace.floor >= pace.step {
        attention::raise(Reason::CollectionDue);
    }
}

/// The trial that is due, if one is.
#[inline]
pub fn take_due() -> Option<Scope> {
    let is_due = attention::take(Reason::CollectionDue) && is_enabled();
    is_due.then(|| if memory::usage() >= PACE.get().full_at { Scope::Full } else { Scope::Young })
}

/// Runs one whole trial. No [`Place`](crate::Place) or uncounted borrow of a slot may be in use.
/// Freeing garbage can pause releases.
pub fn collect(scope: Scope) -> Collection {
    let (start, before) = (Instant::now(), memory::usage());
    let (garbage, to_finalize) = trial::run(scope);
    let verdict = Instant::now();
    let collection = Collection { freed: trial::free_garbage(&garbage), to_finalize };
    let (after, statistics) = (memory::usage(), statistics());
    STATISTICS.set(Statistics {
        runs: statistics.runs + 1,
        freed: statistics.freed + collection.freed,
        time: statistics.time + start.elapsed(),
        free_time: statistics.free_time + verdict.elapsed(),
    });
    if collection.to_finalize.is_empty() {
        set_pace(scope, before.saturating_sub(after), after);
    } else {
        PACE.set(Pace { floor: after, ..PACE.get() });
    }
    attention::take(Reason::CollectionDue);
    note_stress();
    collection
}

fn set_pace(scope: Scope, reclaimed: usize, usage: usize) {
    let mut pace = PACE.get();
    let was_worthwhile = reclaimed >= pace.step / 4;
    pace.floor = usage;
    pace.step = if was_worthwhile { pace.step / 2 } else { pace.step * 2 }.min(usage).max(MIN_STEP);
    if scope == Scope::Full {
        let growth = if reclaimed >= usage / 4 { 2 } else { 4 };
        pace.full_at = (usage * growth).max(MIN_FULL_USAGE);
    }
    PACE.set(pace);
}

/// Whether a trial has started and not ended, so that [`Value::rescue`](crate::Value::rescue) matters.
/// Trials run whole, so PHP code never sees one.
#[inline(always)]
pub const fn is_mid_trial() -> bool {
    false
}
