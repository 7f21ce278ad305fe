//! Setting aside, between programs, the machine code that depends on what a program has declared.
//!
//! A dormant function is interpreted, and each of its points asks whether its needs are met yet.

use std::rc::Rc;

use hashbrown::HashMap;

use super::{Code, Start};
use crate::renewal::Need;
use crate::{Function, FunctionRef, Vm};

/// How often a function may find its needs unmet before it is taken that they never will be, at first.
const PATIENCE: u64 = 20_000;

/// A function whose code has needs.
struct Dependent {
    function: FunctionRef,
    /// Of all its pieces of code.
    needs: Vec<Need>,
    /// How many of them the running program is known to meet.
    met: usize,
    /// Since it last woke.
    misses: u64,
    /// While it is dormant, oldest first.
    withdrawn: Vec<(Start, Code)>,
}

#[derive(Default)]
pub(crate) struct Dormancy {
    /// They are for the code of this epoch.
    epoch: u32,
    dependents: HashMap<*const Function, Dependent>,
    /// Those that the running program has met a need of, or made code for.
    stirred: Vec<*const Function>,
    /// Each doubles the patience.
    times_given_up: u32,
}

impl Dormancy {
    fn at(&mut self, epoch: u32) -> &mut Self {
        if std::mem::replace(&mut self.epoch, epoch) != epoch {
            self.dependents.clear();
        }
        self
    }

    pub fn put_to_sleep(&mut self, epoch: u32) {
        let Dormancy { dependents, stirred, .. } = self.at(epoch);
        for function in stirred.drain(..) {
            if let Some(dependent) = dependents.get_mut(&function) {
                dependent.met = 0;
                dependent.function.withdraw(&mut dependent.withdrawn);
            }
        }
    }
}

impl Vm {
    fn dormancy(&mut self) -> Option<&mut Dormancy> {
        let epoch = self.epoch();
        Some(self.kept.as_mut()?.dormancy.at(epoch))
    }

    /// Translates a function, and takes note of what its code is going to need.
    pub fn translating<T>(&mut self, function: &FunctionRef, translate: impl FnOnce(&mut Vm) -> T) -> T {
        if self.kept.is_none() {
            return translate(self);
        }
        let (translation, mut needs) = self.noting(translate);
        self.simplify(function, &mut needs);
        needs.retain(|need| !matches!(need, Need::NoClass));
        if let Some(dormancy) = self.dormancy().filter(|_| !needs.is_empty()) {
            let new = || Dependent {
                function: function.clone(),
                needs: Vec::new(),
                met: 0,
                misses: 0,
                withdrawn: Vec::new(),
            };
            let known = &mut dormancy.dependents.entry(Rc::as_ptr(function)).or_insert_with(new).needs;
            for need in needs {
                if !known.iter().any(|other| other.repeats(&need)) {
                    known.push(need);
                }
            }
        }
        translation
    }

    /// Has code that was just installed wait for its needs, since an earlier program may have asked for it.
    pub(super) fn check_installed(&mut self, function: &Function) {
        let Some(dormancy) = self.dormancy() else { return };
        if let Some(dependent) = dormancy.dependents.get_mut(&std::ptr::from_ref(function)) {
            function.withdraw(&mut dependent.withdrawn);
            dormancy.stirred.push(function);
            self.wake(function);
        }
    }

    /// Gives a dormant function its code back, if its needs are met.
    #[cold]
    pub(super) fn wake(&mut self, function: &Function) {
        let Some(mut kept) = self.kept.take() else { return };
        let Dormancy { dependents, stirred, times_given_up, .. } = &mut kept.dormancy;
        let mut gives_up = false;
        if let Some(dependent) = dependents.get_mut(&std::ptr::from_ref(function)) {
            let newly_met = dependent.needs[dependent.met..].iter().take_while(|need| need.is_met(self)).count();
            stirred.extend((dependent.met == 0 && newly_met > 0).then_some(std::ptr::from_ref(function)));
            dependent.met += newly_met;
            dependent.misses += 1;
            if dependent.met == dependent.needs.len() {
                dependent.misses = 0;
                function.reinstate(dependent.withdrawn.drain(..));
            }
            gives_up = dependent.misses > PATIENCE << (*times_given_up).min(32);
            *times_given_up += u32::from(gives_up);
        }
        self.kept = Some(kept);
        if gives_up {
            self.discard_compiled_code();
        }
    }
}
