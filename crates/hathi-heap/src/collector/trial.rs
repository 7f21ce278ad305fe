//! One trial, from choosing its members to the verdict.

use super::barrier::{self, FATE, Fate, VERDICT, Verdict};
use super::edges::{self, CHUNK, Scan};
use super::statistics::Report;
use super::worklist::Worklist;
use super::{Budget, Scope, audit};
use crate::alloc::{self, Handle, Pages, Walk};
use crate::cell::state::{AGED, OLD, ON_TRIAL, TALLIED};
use crate::cell::{CellPtr, Kind};
use crate::table::{Table, new_table};
use crate::{Object, weak};

/// More destructors than this run in the order found, as sorting them would be a pause of its own.
const MOST_SORTED: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Admit,
    Tally,
    Check,
    /// Finding the garbage that has a destructor.
    Gather,
    Spare,
    Sweep,
    Ended,
}

pub(super) struct Trial {
    pub scope: Scope,
    pub phase: Phase,
    walk: Walk,
    /// The members that this phase has yet to see, and those that it passes on to the next.
    pub pending: Worklist,
    passed: Worklist,
    /// The members that have a destructor to run.
    mortal: Worklist,
    /// The part of a tally that does not fit in the header.
    overflow: Table<CellPtr, u32>,
    tallying: Option<Scan>,
    rescuing: Vec<Scan>,
    pub finalizable: Vec<Object>,
    spared: usize,
    /// PHP's count of the garbage so far.
    pub weight: isize,
    pub report: Report,
}

impl Trial {
    pub fn new(scope: Scope) -> Trial {
        let (pages, fate) = match scope {
            Scope::Young => (Pages::Young, Fate::Aged),
            Scope::Aged => (Pages::Aged, Fate::Old),
            Scope::Old => (Pages::All, Fate::Old),
            Scope::Changed => (Pages::Unwatched, Fate::Watched),
            Scope::Rehearsal => (Pages::All, Fate::Unchanged),
        };
        FATE.set(fate);
        alloc::begin_epoch();
        Trial {
            scope,
            phase: Phase::Admit,
            walk: Walk::new(pages),
            pending: Worklist::new(),
            passed: Worklist::new(),
            mortal: Worklist::new(),
            overflow: new_table(),
            tallying: None,
            rescuing: Vec::new(),
            finalizable: Vec::new(),
            spared: 0,
            weight: 0,
            report: Report::default(),
        }
    }

    /// Works until the budget is spent, and says whether the trial has ended.
    pub fn advance(&mut self, budget: &mut Budget) -> bool {
        loop {
            // Each phase gives `None` if it runs out of budget, and otherwise the phase that follows.
            let next = match self.phase {
                Phase::Admit => self.admit_all(budget),
                Phase::Tally => self.tally(budget),
                Phase::Check => self.check(budget),
                Phase::Gather => self.gather(budget),
                Phase::Spare => self.spare(budget),
                Phase::Sweep => self.sweep(budget),
                Phase::Ended => return true,
            };
            let Some(next) = next else { return false };
            if matches!(self.phase, Phase::Admit | Phase::Tally | Phase::Check) {
                std::mem::swap(&mut self.pending, &mut self.passed);
            }
            self.phase = next;
        }
    }

    /// The next member that is still on trial; the outer `None` if the budget is spent first.
    #[inline(always)]
    pub fn next_member(&mut self, budget: &mut Budget) -> Option<Option<(Handle, CellPtr)>> {
        while budget.remains() {
            budget.spend(1);
            let Some(handle) = self.pending.pop() else { return Some(None) };
            if let Some(cell) = handle.resolve().filter(|cell| cell.has_state(ON_TRIAL)) {
                return Some(Some((handle, cell)));
            }
        }
        None
    }

    #[inline(never)]
    fn admit_all(&mut self, budget: &mut Budget) -> Option<Phase> {
        let (scope, members, tried) = (self.scope, &mut self.passed, &mut self.report.tried);
        let too_old = match scope {
            Scope::Young => AGED | OLD,
            Scope::Aged => OLD,
            _ => 0,
        };
        loop {
            budget.remains().then_some(())?;
            let Some(work) = self.walk.next_page(|cell| {
                if !(cell.has_state(too_old | ON_TRIAL) || scope == Scope::Changed && cell.is_watched()) {
                    admit(cell, members);
                    *tried += 1;
                }
            }) else {
                return Some(Phase::Tally);
            };
            budget.spend(work);
        }
    }

    #[inline(never)]
    fn tally(&mut self, budget: &mut Budget) -> Option<Phase> {
        loop {
            while let Some(mut scan) = self.tallying.take_if(|_| budget.remains()) {
                budget.spend(CHUNK);
                let array = scan.array.resolve().filter(|array| array.has_state(ON_TRIAL));
                if array.is_some_and(|array| scan.advance(array, |target| self.tally_edge(target))) {
                    self.tallying = Some(scan);
                }
            }
            let Some((handle, cell)) = self.next_member(budget)? else { return Some(Phase::Check) };
            // A cell can be listed twice, if it took the block of a member that died.
            if cell.has_state(TALLIED) {
                continue;
            }
            cell.set_state(TALLIED, true);
            self.passed.push(handle);
            match Scan::of(cell) {
                Some(scan) => self.tallying = Some(scan),
                None => budget.spend(edges::for_each(cell, |target| self.tally_edge(target))),
            }
            // SAFETY: the kind is tested first.
            if cell.kind == Kind::Object && unsafe { Object::lend(&cell) }.needs_finalizer() {
                self.mortal.push(handle);
            }
            if edges::is_weakly_known(cell) {
                self.tally_ephemerons(cell);
            }
        }
    }

    #[inline(always)]
    fn tally_edge(&mut self, target: CellPtr) {
        self.reach(target);
        if target.has_state(ON_TRIAL) {
            match target.tally.get().checked_add(1) {
                Some(tally) => target.tally.set(tally),
                None => *self.overflow.entry(target).or_default() += 1,
            }
        }
    }

    #[inline(always)]
    fn reach(&mut self, cell: CellPtr) {
        if self.scope == Scope::Changed && !cell.has_state(ON_TRIAL) && cell.holders() != 0 {
            admit(cell, &mut self.pending);
            self.report.tried += 1;
        }
    }

    /// The edge to a weak map's value is the key's to tally.
    #[cold]
    fn tally_ephemerons(&mut self, cell: CellPtr) {
        if self.scope == Scope::Changed {
            for ephemeron in weak::ephemerons_of(cell) {
                self.reach(ephemeron.key);
                self.reach(ephemeron.map);
            }
        }
        weak::ephemerons_keyed_by(cell).into_iter().for_each(|ephemeron| self.tally_edge(ephemeron.value));
    }

    /// Rescues all that the rescued refer to, unless the budget is spent first.
    #[inline(always)]
    fn drain(&mut self, budget: &mut Budget) -> Option<()> {
        while budget.remains() {
            let is_owing = |cell: &CellPtr| cell.state.get() & (TALLIED | ON_TRIAL) == TALLIED;
            if let Some(handle) = barrier::next_rescued() {
                let Some(cell) = handle.resolve().filter(is_owing) else { continue };
                match Scan::of(cell) {
                    Some(scan) => self.rescuing.push(scan),
                    None => budget.spend(1 + barrier::rescue_edges(cell)),
                }
                continue;
            }
            let Some(mut scan) = self.rescuing.pop() else { return Some(()) };
            budget.spend(CHUNK);
            match scan.array.resolve().filter(is_owing) {
                Some(array) if scan.advance(array, barrier::rescue) => self.rescuing.push(scan),
                Some(array) => array.set_state(TALLIED, false),
                None => {}
            }
        }
        None
    }

    #[inline(never)]
    fn check(&mut self, budget: &mut Budget) -> Option<Phase> {
        self.drain(budget)?;
        while let Some((handle, cell)) = self.next_member(budget)? {
            let extra = if cell.tally.get() == u8::MAX { self.overflow.get(&cell).copied().unwrap_or(0) } else { 0 };
            if cell.holders() == u32::from(cell.tally.get()) + extra {
                self.passed.push(handle);
            } else {
                barrier::rescue(cell);
                self.drain(budget)?;
            }
        }
        if self.scope == Scope::Rehearsal {
            audit::check_and_pardon(&self.passed);
            return Some(Phase::Ended);
        }
        VERDICT.set(Verdict::Given);
        Some(Phase::Gather)
    }

    fn gather(&mut self, budget: &mut Budget) -> Option<Phase> {
        while let Some(handle) = budget.remains().then(|| self.mortal.pop())? {
            budget.spend(1);
            let condemned = handle.resolve().filter(|cell| cell.has_state(ON_TRIAL));
            // SAFETY: no cell is put on trial after the tally, so this is the object that was listed.
            self.finalizable.extend(condemned.map(|cell| unsafe { Object::lend(&cell) }.clone()));
        }
        if self.scope == Scope::Changed || self.finalizable.len() <= MOST_SORTED {
            self.finalizable.sort_unstable_by_key(Object::id);
        }
        self.report.finalized = self.finalizable.len();
        FATE.set(Fate::Retried);
        Some(Phase::Spare)
    }

    #[inline(never)]
    fn spare(&mut self, budget: &mut Budget) -> Option<Phase> {
        self.drain(budget)?;
        while let Some(object) = self.finalizable.get(self.spared) {
            barrier::rescue(object.cell());
            self.spared += 1;
            budget.spend(1);
            self.drain(budget)?;
        }
        VERDICT.set(Verdict::Sealed);
        Some(Phase::Sweep)
    }
}

#[inline(always)]
fn admit(cell: CellPtr, members: &mut Worklist) {
    cell.set_state(ON_TRIAL, true);
    cell.tally.set(0);
    cell.watch();
    members.push(Handle::of(cell));
}
