//! Which magic methods are running, for which properties.

use hashbrown::HashSet;
use hathi_heap::{Object, Str};

/// Marks a magic method as running for one property of one object, so that it is not called again for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Guard {
    object: u32,
    method: usize,
    name: Str,
}

impl Guard {
    #[inline(always)]
    pub(super) fn new(object: &Object, method: &crate::FunctionRef, name: &Str) -> Guard {
        Guard { object: object.id(), method: std::rc::Rc::as_ptr(method).addr(), name: name.clone() }
    }
}

/// A set that is nearly always tiny, and then needs no hashing.
#[derive(Default)]
pub(crate) struct Guards {
    few: Vec<Guard>,
    rest: HashSet<Guard>,
}

impl Guards {
    const FEW: usize = 8;

    #[inline(always)]
    pub fn contains(&self, guard: &Guard) -> bool {
        self.few.contains(guard) || !self.rest.is_empty() && self.rest.contains(guard)
    }

    /// The guard is not there yet.
    #[inline(always)]
    pub fn insert(&mut self, guard: Guard) {
        if self.few.len() < Guards::FEW {
            self.few.push(guard);
        } else {
            self.rest.insert(guard);
        }
    }

    #[inline(always)]
    pub fn extend(&mut self, guards: impl IntoIterator<Item = Guard>) {
        guards.into_iter().for_each(|guard| self.insert(guard));
    }

    #[inline(always)]
    pub fn remove(&mut self, guard: &Guard) {
        match self.few.iter().rposition(|other| other == guard) {
            Some(index) if index + 1 == self.few.len() => self.few.truncate(index),
            Some(index) => drop(self.few.swap_remove(index)),
            None => _ = self.rest.remove(guard),
        }
    }
}
