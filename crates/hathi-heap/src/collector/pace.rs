//! When to collect, and what.
//!
//! Everything goes by the growth of the heap, so a program that frees all it makes never pays. A
//! generation whose trials find little is tried ever more rarely: its cells pass on untried. The
//! whole heap is tried only if an [`estimate`] leaves room for much garbage.

use super::statistics::Report;
use super::{Roots, Scope, estimate};
use crate::alloc::{self, Pages};
use crate::attention::{self, Reason};
use crate::memory;
use crate::table::heap_local;

/// The growth between young trials, which is small enough to stay in the cache.
const YOUNG_STEP: usize = 384 << 10;
/// The growth between the slices of a trial.
const SLICE_STEP: usize = 48 << 10;
/// Below this usage, the garbage that waits for an aged trial would be most of the heap, so those come sooner.
const SMALL_HEAP: usize = 16 << 20;
/// In a small heap, and in any other.
const YOUNG_STEPS_PER_AGED: [usize; 2] = [10, 20];
const MOST_SKIPS: u32 = 95;
/// The least turns that aged cells skip once they have proved to be live.
const AGED_SKIPS: u32 = 15;
/// Old trials fall due at multiples of this, so that a program which repeats itself reaches the same peak each time.
const OLD_STEP: usize = 8 << 20;
/// How many times over the heap grows between old trials.
const OLD_GROWTH: f64 = 1.75;
/// The same, after two in a row have been in vain. One alone may have come just before the heap's data died.
const PATIENT_OLD_GROWTH: f64 = 6.0;

/// How many of a generation's turns are skipped.
struct Patience {
    skips: u32,
    left: u32,
}

impl Patience {
    const NONE: Patience = Patience { skips: 0, left: 0 };

    fn takes_turn(&mut self) -> bool {
        let is_turn = self.left == 0;
        self.left = self.left.saturating_sub(1);
        is_turn
    }

    fn learn(&mut self, was_worthwhile: bool, least: u32) {
        self.skips = if was_worthwhile { 0 } else { (self.skips * 3 + 1).clamp(least, MOST_SKIPS) };
        self.left = self.skips;
    }
}

struct Pace {
    is_enabled: bool,
    is_stressed: bool,
    /// The lowest usage since the last slice.
    floor: usize,
    /// The growth over the floor at which the next slice is due.
    step: usize,
    young: Patience,
    aged: Patience,
    /// Since the last aged turn.
    young_steps: usize,
    /// The usage after the last old trial.
    old_base: usize,
    /// How many old trials in a row have been in vain.
    vain_old_trials: u8,
}

heap_local! {
    static PACE: Pace = Pace {
        is_enabled: true,
        is_stressed: false,
        floor: 0,
        step: YOUNG_STEP,
        young: Patience::NONE,
        aged: Patience::NONE,
        young_steps: 0,
        old_base: 0,
        vain_old_trials: 0,
    };
}

fn with_pace<T>(use_it: impl FnOnce(&mut Pace) -> T) -> T {
    PACE.with(|pace| use_it(&mut pace.borrow_mut()))
}

/// Whether trials fall due by themselves.
pub fn is_enabled() -> bool {
    with_pace(|pace| pace.is_enabled)
}

pub fn set_enabled(is_enabled: bool) {
    with_pace(|pace| pace.is_enabled = is_enabled);
}

pub(super) fn is_stressed() -> bool {
    with_pace(|pace| pace.is_stressed)
}

/// Keeps a tiny slice of a [`Scope::Rehearsal`] due at all times.
pub fn set_stressed(is_stressed: bool) {
    with_pace(|pace| pace.is_stressed = is_stressed);
    if is_stressed {
        announce();
    }
}

/// The growth of the heap, in bytes, between young trials.
pub fn threshold() -> usize {
    YOUNG_STEP
}

pub(super) fn announce() {
    attention::raise(Reason::CollectionDue);
}

/// Whether [`step`](super::step) should be called.
#[inline]
pub fn take_due() -> bool {
    attention::take(Reason::CollectionDue) && with_pace(|pace| pace.is_enabled || pace.is_stressed)
}

pub(crate) fn note_usage(usage: usize) {
    with_pace(|pace| {
        pace.floor = pace.floor.min(usage);
        if pace.is_enabled && usage - pace.floor >= pace.step {
            announce();
        }
    });
}

/// Whether the heap has grown enough for another trial.
pub(super) fn is_due() -> bool {
    with_pace(|pace| pace.is_enabled && (!pace.is_stressed || memory::usage() >= pace.floor + pace.step))
}

pub(super) fn note_slice(has_work_left: bool) {
    let was_due = is_due();
    with_pace(|pace| {
        pace.step = if has_work_left { SLICE_STEP } else { YOUNG_STEP };
        if was_due {
            pace.floor = memory::usage();
        }
        attention::take(Reason::CollectionDue);
        if pace.is_stressed {
            announce();
        }
    });
}

/// The trial to start now that the heap has grown by a step, unless this turn is skipped.
pub(super) fn choose(roots: Roots) -> Option<Scope> {
    let usage = memory::usage();
    let seems_live = || estimate::reaches(roots, usage / 4 * 3);
    match next_turn(usage)? {
        Scope::Old if seems_live() => {
            with_pace(|pace| (pace.old_base, pace.vain_old_trials) = (usage, pace.vain_old_trials.min(1)))
        }
        // In a larger heap the aged cells are too small a part for the estimate to tell anything of them.
        Scope::Aged if usage < SMALL_HEAP && seems_live() => {
            with_pace(|pace| pace.aged.learn(false, AGED_SKIPS));
            alloc::pass_over(Pages::Aged);
        }
        scope => return Some(scope),
    }
    None
}

fn young_steps_per_aged(usage: usize) -> usize {
    YOUNG_STEPS_PER_AGED[usize::from(usage >= SMALL_HEAP)]
}

fn next_turn(usage: usize) -> Option<Scope> {
    with_pace(|pace| {
        if usage >= pace.old_due() {
            return Some(Scope::Old);
        }
        // The base follows a heap that has shrunk, but not every dip of one that swings.
        if usage < pace.old_base {
            pace.old_base = pace.old_base.saturating_sub(YOUNG_STEP / 16);
        }
        pace.young_steps += 1;
        if pace.young_steps >= young_steps_per_aged(usage) {
            pace.young_steps = 0;
            if pace.aged.takes_turn() {
                return Some(Scope::Aged);
            }
            alloc::pass_over(Pages::Aged);
        }
        if !pace.young.takes_turn() {
            alloc::pass_over(Pages::Young);
            return None;
        }
        Some(Scope::Young)
    })
}

impl Pace {
    /// The usage at which the whole heap is tried. That is early enough to end below `memory_limit`.
    fn old_due(&self) -> usize {
        let base = self.old_base;
        let before_limit =
            memory::limit().map_or(usize::MAX, |limit| base + (limit.saturating_sub(base) / 4 * 3).max(base / 4));
        let growth = if self.vain_old_trials < 2 { OLD_GROWTH } else { PATIENT_OLD_GROWTH };
        ((base as f64 * growth) as usize).max(base + OLD_STEP / 2).next_multiple_of(OLD_STEP).min(before_limit)
    }
}

pub(super) fn note_trial(scope: Scope, report: &Report) {
    let is_worthwhile =
        |bytes_tried: usize| report.reclaimed >= bytes_tried / 8 || report.finalized * 16 > report.tried;
    with_pace(|pace| match scope {
        Scope::Young => pace.young.learn(is_worthwhile(YOUNG_STEP), 1),
        Scope::Aged => pace.aged.learn(is_worthwhile(YOUNG_STEP * young_steps_per_aged(memory::usage())), AGED_SKIPS),
        Scope::Old => {
            pace.old_base = memory::usage();
            pace.vain_old_trials =
                if is_worthwhile(pace.old_base) { 0 } else { pace.vain_old_trials.saturating_add(1) };
        }
        Scope::Changed => pace.old_base = memory::usage(),
        Scope::Rehearsal => {}
    });
    if report.finalized > 0 {
        // What was spared for destructors is young again.
        with_pace(|pace| pace.young.left = 0);
    }
}
