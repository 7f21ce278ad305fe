//! Setting aside, between programs, the twins and caches that depend on what a program has declared.
//!
//! A parked twin is one that has not run yet, whose `data` owns what it was.
#![allow(unsafe_code)]

use std::rc::{Rc, Weak};

use hathi_bytecode::Label;

use super::fast::Kind;
use super::instruction::{Instruction, Word};
use super::sites::SiteCache;
use crate::renewal::Need;
use crate::{Function, FunctionRef, Vm};

struct Dependent {
    function: Weak<Function>,
    label: Label,
    needs: Vec<Need>,
    /// While it is parked.
    twin: Instruction,
}

trait Clear {
    fn clear(&self);
}

impl<T: Copy> Clear for SiteCache<T> {
    fn clear(&self) {
        SiteCache::clear(self);
    }
}

#[derive(Default)]
pub(crate) struct Parking {
    /// Oldest first.
    #[expect(clippy::vec_box, reason = "a parked twin points at its own")]
    in_use: Vec<Box<Dependent>>,
    /// Each lasts as long as its function.
    caches: Vec<(Weak<Function>, *const dyn Clear)>,
}

/// Adds to a list, from which the functions that have been freed are dropped before it grows.
fn push<T>(list: &mut Vec<T>, item: T, function: impl Fn(&T) -> &Weak<Function>) {
    if list.len() == list.capacity() {
        list.retain(|item| function(item).strong_count() > 0);
        list.reserve(list.len());
    }
    list.push(item);
}

impl Parking {
    pub fn park(&mut self) {
        // Of two entries for one twin, the later describes it.
        for mut dependent in self.in_use.drain(..).rev() {
            let (Some(function), label) = (dependent.function.upgrade(), dependent.label) else { continue };
            // SAFETY: the label is the function's, and no code is running.
            dependent.twin = unsafe { *function.pc(label) };
            if dependent.twin.kind == Kind::Unseen {
                continue;
            }
            function.prepared().reset(label);
            if !dependent.needs.iter().any(|need| matches!(need, Need::NoClass)) {
                // SAFETY: as above.
                unsafe { (*function.pc(label)).data = Word(Box::into_raw(dependent).expose_provenance() as u64) };
            }
            function.refresh_handler(label);
        }
        for (_, cache) in self.caches.drain(..).filter(|(function, _)| function.strong_count() > 0) {
            // SAFETY: the function keeps the cache.
            unsafe { (*cache).clear() };
        }
    }
}

impl Function {
    /// Makes every twin one that has not run yet.
    pub(crate) fn forget_twins(&self) {
        for label in (0..self.decl.code.ops.len() as u32).map(Label) {
            self.prepared().reset(label);
            self.refresh_handler(label);
        }
    }
}

impl Vm {
    /// The twin that an instruction has been in an earlier program if that holds again, else what `choose` gives.
    pub(super) fn unpark_or(
        &mut self,
        function: &FunctionRef,
        label: Label,
        choose: impl FnOnce(&mut Vm) -> Option<Instruction>,
    ) -> Option<Instruction> {
        if self.kept.is_none() {
            return choose(self);
        }
        // SAFETY: the label is the function's.
        let now = unsafe { *function.pc(label) };
        let parked =
            Some(now.data.pointer::<Dependent>().cast_mut()).filter(|own| now.kind == Kind::Unseen && !own.is_null());
        // SAFETY: a parked twin owns its `Dependent`, and the caller overwrites the twin if this returns one.
        let take = |parked| unsafe { Box::from_raw(parked) };
        // SAFETY: as above.
        let dependent = match parked.filter(|&parked| unsafe { &(*parked).needs }.iter().all(|need| need.is_met(self)))
        {
            Some(parked) => take(parked),
            None => {
                let (twin, mut needs) = self.noting(choose);
                let twin = twin?;
                drop(parked.map(take));
                self.simplify(function, &mut needs);
                if needs.is_empty() {
                    return Some(twin);
                }
                Box::new(Dependent { function: Rc::downgrade(function), label, needs, twin })
            }
        };
        let twin = dependent.twin;
        push(&mut self.kept.as_mut()?.parking.in_use, dependent, |dependent| &dependent.function);
        Some(twin)
    }

    /// Caches something that holds only for the running program, at a site of the function that `owner` gives.
    pub(super) fn learn_for_now<T: Copy + 'static>(
        &mut self,
        owner: impl FnOnce() -> FunctionRef,
        cache: &SiteCache<T>,
        (key, value): (u64, T),
    ) -> T {
        if let Some(kept) = self.kept.as_mut().filter(|_| cache.is_empty()) {
            let entry = (Rc::downgrade(&owner()), std::ptr::from_ref::<dyn Clear>(cache));
            push(&mut kept.parking.caches, entry, |(function, _)| function);
        }
        cache.insert(key, value)
    }
}
