//! What the collector has done.

use std::cell::Cell;
use std::time::Duration;

use super::Scope;
use crate::cell::state::{AGED, OLD};
use crate::{alloc, memory};

/// The upper bounds, in microseconds, of all but the last bucket of [`Statistics::pauses`].
pub const PAUSE_BOUNDS: [u64; 7] = [10, 100, 250, 1000, 2000, 10_000, 100_000];

#[derive(Clone, Copy)]
pub struct Statistics {
    /// Trials that have ended.
    pub runs: usize,
    /// Arrays and objects.
    pub freed: usize,
    pub time: Duration,
    /// The part of `time` spent freeing garbage.
    pub free_time: Duration,
    pub longest_pause: Duration,
    /// How many slices took how long.
    pub pauses: [usize; PAUSE_BOUNDS.len() + 1],
}

/// The figures of one trial.
#[derive(Default)]
pub(super) struct Report {
    pub tried: usize,
    /// Arrays and objects.
    pub freed: usize,
    pub finalized: usize,
    /// Bytes.
    pub reclaimed: usize,
    pub free_time: Duration,
    slices: usize,
    time: Duration,
    longest_pause: Duration,
}

thread_local! {
    static STATISTICS: Cell<Statistics> = const {
        let zero = Duration::ZERO;
        Cell::new(Statistics { runs: 0, freed: 0, time: zero, free_time: zero, longest_pause: zero, pauses: [0; _] })
    };
    static IS_TRACING: Cell<bool> = const { Cell::new(false) };
}

pub fn statistics() -> Statistics {
    STATISTICS.get()
}

/// Whether each trial prints a line on standard error.
pub fn set_tracing(is_tracing: bool) {
    IS_TRACING.set(is_tracing);
}

pub(super) fn note_slice(report: &mut Report, pause: Duration) {
    (report.slices, report.time, report.longest_pause) =
        (report.slices + 1, report.time + pause, report.longest_pause.max(pause));
    let mut all = statistics();
    (all.time, all.longest_pause) = (all.time + pause, all.longest_pause.max(pause));
    all.pauses[PAUSE_BOUNDS.partition_point(|&bound| Duration::from_micros(bound) < pause)] += 1;
    STATISTICS.set(all);
}

pub(super) fn note_trial(scope: Scope, report: &Report) {
    let all = statistics();
    let (runs, freed, free_time) = (all.runs + 1, all.freed + report.freed, all.free_time + report.free_time);
    STATISTICS.set(Statistics { runs, freed, free_time, ..all });
    if IS_TRACING.get() {
        let Report { tried, freed, reclaimed, slices, time, longest_pause, .. } = report;
        let (scope, heap) = (format!("{scope:?}").to_lowercase(), memory::usage());
        eprintln!(
            "gc {runs} {scope}: tried {tried}, freed {freed} ({reclaimed} bytes), heap {heap} bytes, {time:.2?} in {slices} slices, \
             longest {longest_pause:.2?}"
        );
    }
}

/// How many containers each generation has.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub young: usize,
    pub aged: usize,
    pub old: usize,
}

/// Counts by walking the heap.
pub fn census() -> Census {
    let mut census = Census::default();
    alloc::for_each_container(|cell| match () {
        () if cell.has_state(OLD) => census.old += 1,
        () if cell.has_state(AGED) => census.aged += 1,
        () => census.young += 1,
    });
    census
}
