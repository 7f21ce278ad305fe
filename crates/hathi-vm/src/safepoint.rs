//! The work that the heap leaves to the VM: destructors, the memory limit, and collection.

use std::time::{Duration, Instant};

use hathi_heap::collector::{self, Scope};
use hathi_heap::{Object, memory};

use crate::calls::scope_name;
use crate::lazy::Laziness;
use crate::{Error, Level, Result, Vm};

/// The VM's side of collection.
pub struct Collecting {
    pub is_running: bool,
    /// When the VM was made.
    pub since: Instant,
    pub destructor_time: Duration,
}

impl Default for Collecting {
    fn default() -> Collecting {
        Collecting { is_running: false, since: Instant::now(), destructor_time: Duration::ZERO }
    }
}

impl Vm {
    /// Does what the heap has asked for: destructors, the memory limit, and collection.
    #[inline]
    pub fn safepoint(&mut self) -> Result<()> {
        if hathi_heap::attention() { self.attend() } else { Ok(()) }
    }

    #[cold]
    fn attend(&mut self) -> Result<()> {
        let (passed_limit, due) = (memory::take_limit_passed(), collector::take_due());
        self.destruct_each(hathi_heap::take_paused().into_iter().flatten())?;
        if let Some(scope) = if passed_limit && collector::is_enabled() { Some(Scope::Full) } else { due } {
            self.stack.shrink();
            self.collect_cycles(scope)?;
        }
        memory::over_limit().filter(|_| passed_limit).map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Collects garbage cycles, running their destructors, and gives the number of arrays and objects freed.
    /// Inside one of those destructors it does nothing.
    pub fn collect_cycles(&mut self, scope: Scope) -> Result<usize> {
        if std::mem::replace(&mut self.collecting.is_running, true) {
            return Ok(0);
        }
        let first = collector::collect(scope);
        let (mut freed, must_retry) = (first.freed, !first.to_finalize.is_empty());
        let mut outcome = self.destruct_garbage(first.to_finalize);
        if must_retry {
            let second = collector::collect(scope);
            freed += second.freed;
            let later = self.destruct_garbage(second.to_finalize);
            outcome = self.and_then_failed(outcome, later);
        }
        self.collecting.is_running = false;
        outcome.map(|()| freed)
    }

    fn destruct_garbage(&mut self, garbage: Vec<Object>) -> Result<()> {
        let start = Instant::now();
        let outcome = self.destruct_each(garbage.iter().cloned());
        drop(garbage);
        let released = self.destruct_each(hathi_heap::take_paused().into_iter().flatten());
        self.collecting.destructor_time += start.elapsed();
        self.and_then_failed(outcome, released)
    }

    /// The outcome of two steps that both ran: a later exception gets the earlier one as its previous.
    fn and_then_failed(&mut self, earlier: Result<()>, later: Result<()>) -> Result<()> {
        let Err(error) = later else { return earlier };
        let error = self.materialize(error);
        Err(if let Err(earlier) = earlier { self.chain(earlier, error) } else { error })
    }

    /// Runs every destructor, even after one has thrown.
    fn destruct_each(&mut self, objects: impl Iterator<Item = Object>) -> Result<()> {
        let mut outcome = Ok(());
        for object in objects {
            let destructed = self.destruct(&object);
            outcome = self.and_then_failed(outcome, destructed);
        }
        outcome
    }

    pub(crate) fn destruct(&mut self, object: &Object) -> Result<()> {
        // Garbage of an earlier VM on this thread has no class here.
        let Some(&Some(class)) =
            self.symbols.by_id.get(object.class_id().index()).filter(|_| !self.lifecycle.has_aborted)
        else {
            return Ok(());
        };
        if let Some(hook) = class.hooks.destroy {
            self.deeper(|vm| hook(vm, object))?;
        }
        let Some(destructor) = class.magic.destruct.as_ref().filter(|_| Laziness::of(object).is_none()) else {
            return Ok(());
        };
        let scope = self.scope();
        if destructor.is_visible_from(scope) {
            return self.call_on(object, destructor, []).map(drop);
        }
        let message = format!(
            "Call to {} {class}::__destruct() from {}",
            destructor.modifiers.visibility_name(),
            scope_name(scope)
        );
        if self.stack.is_empty() {
            self.raise(Level::WARNING, format!("{message} during shutdown ignored"))
        } else {
            Err(Error::error(message))
        }
    }
}
