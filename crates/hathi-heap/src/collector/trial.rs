//! One trial, from choosing its members to freeing its garbage.

use super::Scope;
use crate::alloc::{self, Pages};
use crate::cell::state::{OLD, ON_TRIAL};
use crate::cell::{CellPtr, Kind};
use crate::object::WEAKLY_KNOWN;
use crate::table::{Table, new_table};
use crate::{Array, Object, Ref, Resource, Trace, Tracer, Value, weak};

struct Trial {
    scope: Scope,
    members: Vec<CellPtr>,
    /// The part of a tally that does not fit in the header.
    overflow: Table<CellPtr, u32>,
    /// Scratch space for the edges of one cell.
    edges: Vec<CellPtr>,
}

/// Finds the garbage that can be freed now, and the objects whose destructors must run first.
pub(super) fn run(scope: Scope) -> (Vec<CellPtr>, Vec<Object>) {
    let mut trial = Trial { scope, members: Vec::new(), overflow: new_table(), edges: Vec::new() };
    trial.choose_members();
    trial.tally();
    trial.acquit_the_held();
    let to_finalize = trial.spare_for_destructors();
    (trial.members, to_finalize)
}

impl Trial {
    #[inline(always)]
    fn admit(&mut self, cell: CellPtr) {
        cell.set_state(ON_TRIAL, true);
        cell.tally.set(0);
        self.members.push(cell);
    }

    fn choose_members(&mut self) {
        let scope = self.scope;
        alloc::for_each_container(if scope == Scope::Young { Pages::Young } else { Pages::Unwatched }, |cell| {
            if if scope == Scope::Young { !cell.has_state(OLD) } else { !cell.is_watched() } {
                self.admit(cell);
            }
        });
    }

    /// Whether a cell is a member, which in a full trial it becomes by being reached.
    #[inline(always)]
    fn reach(&mut self, cell: CellPtr) -> bool {
        if !cell.has_state(ON_TRIAL) && self.scope == Scope::Full && cell.holders() != 0 {
            self.admit(cell);
        }
        cell.has_state(ON_TRIAL)
    }

    #[inline(always)]
    fn tally_edge(&mut self, target: CellPtr) {
        if self.reach(target) {
            match target.tally.get().checked_add(1) {
                Some(tally) => target.tally.set(tally),
                None => *self.overflow.entry(target).or_default() += 1,
            }
        }
    }

    fn tally(&mut self) {
        let mut edges = std::mem::take(&mut self.edges);
        let mut next = 0;
        while let Some(&cell) = self.members.get(next) {
            next += 1;
            trace_edges(cell, &mut Tracer(&mut edges));
            edges.drain(..).for_each(|target| self.tally_edge(target));
            if is_weakly_known(cell) {
                // The map accounts for the edge, so a key only has to bring its map along.
                for ephemeron in weak::ephemerons_of(cell) {
                    if self.reach(ephemeron.map) && ephemeron.map == cell {
                        self.tally_edge(ephemeron.value);
                    }
                }
            }
        }
        self.edges = edges;
    }

    /// Acquits what is held from outside and all that it reaches, leaving only garbage as members.
    fn acquit_the_held(&mut self) {
        let mut members = std::mem::take(&mut self.members);
        let is_full = self.scope == Scope::Full;
        for &cell in &members {
            let extra = if cell.tally.get() == u8::MAX { self.overflow.get(&cell).copied().unwrap_or(0) } else { 0 };
            if cell.has_state(ON_TRIAL) && cell.holders() != u32::from(cell.tally.get()) + extra {
                self.acquit(cell, |survivor| {
                    survivor.set_state(OLD, true);
                    if is_full {
                        survivor.watch();
                    }
                });
            }
        }
        members.retain(|cell| cell.has_state(ON_TRIAL));
        self.members = members;
    }

    /// Takes a cell off trial, and with it every member that it reaches.
    #[inline(always)]
    fn acquit(&mut self, first: CellPtr, mut on_acquittal: impl FnMut(CellPtr)) {
        let pending = &mut self.edges;
        pending.push(first);
        while let Some(cell) = pending.pop() {
            if !cell.has_state(ON_TRIAL) {
                continue;
            }
            cell.set_state(ON_TRIAL, false);
            on_acquittal(cell);
            trace_edges(cell, &mut Tracer(pending));
            if is_weakly_known(cell) {
                let is_live = |e: &weak::Ephemeron| !e.map.has_state(ON_TRIAL) && !e.key.has_state(ON_TRIAL);
                pending.extend(weak::ephemerons_of(cell).into_iter().filter(is_live).map(|e| e.value));
            }
        }
    }

    /// Picks the garbage that has a destructor to run, and keeps all that it reaches for the next trial.
    fn spare_for_destructors(&mut self) -> Vec<Object> {
        let objects = self.members.iter().filter(|cell| cell.kind == Kind::Object);
        // SAFETY: the kind has just been tested.
        let objects = objects.map(|cell| unsafe { Object::lend(cell) });
        let mut to_finalize: Vec<Object> = objects.filter(|object| object.needs_finalizer()).cloned().collect();
        to_finalize.sort_unstable_by_key(Object::id);
        for object in &to_finalize {
            object.mark_destructed();
            self.acquit(object.cell(), alloc::note_retrial);
        }
        self.members.retain(|cell| cell.has_state(ON_TRIAL));
        to_finalize
    }
}

#[inline(always)]
fn is_weakly_known(cell: CellPtr) -> bool {
    cell.kind == Kind::Object && cell.has_flag(WEAKLY_KNOWN)
}

#[inline(always)]
fn trace_edges(cell: CellPtr, tracer: &mut Tracer<'_>) {
    // SAFETY: members are live containers, and each arm has tested the kind.
    unsafe {
        match cell.kind {
            Kind::Object => Object::lend(&cell).trace_edges(tracer),
            Kind::Array => {
                let (first, stride, end) = Array::lend(&cell).slots();
                (0..end).for_each(|position| (*first.byte_add(position * stride)).trace(tracer));
            }
            Kind::Ref => (*Ref::slot_of(cell)).trace(tracer),
            _ => Resource::lend(&cell).trace_edges(tracer),
        }
    }
}

/// Whether a condemned cell adds to PHP's count, which takes an object and its dynamic properties as one.
fn is_counted(cell: &CellPtr) -> bool {
    match cell.kind {
        Kind::Array => true,
        Kind::Object => {
            // SAFETY: the kind has just been tested.
            let properties = unsafe { Object::lend(cell) }.dynamic_properties();
            properties.is_none_or(|properties| !properties.cell().has_state(ON_TRIAL))
        }
        _ => false,
    }
}

/// Frees the garbage, and returns how many arrays and objects were in it.
pub(super) fn free_garbage(garbage: &[CellPtr]) -> usize {
    let counted = garbage.iter().filter(|cell| is_counted(cell)).count();
    for cell in garbage {
        cell.set_state(ON_TRIAL, false);
        cell.count.set(cell.holders() as i32 + 1);
    }
    // SAFETY: the extra counts keep all garbage allocated while it is cleared, and each arm has
    // tested the kind.
    unsafe {
        for &cell in garbage {
            match cell.kind {
                Kind::Object => Object::lend(&cell).clear(),
                Kind::Ref => (*Ref::slot_of(cell)).set(Value::NULL),
                Kind::Resource => Resource::lend(&cell).close(),
                // Arrays are values, so every cycle also passes through one of the other kinds.
                _ => {}
            }
        }
        for &cell in garbage {
            cell.release();
        }
    }
    counted
}
