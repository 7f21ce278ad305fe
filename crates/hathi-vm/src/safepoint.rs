//! The work that the heap leaves to the VM: destructors, the memory limit, and collection.

use std::time::{Duration, Instant};

use hathi_heap::{Object, collector, memory};

use crate::calls::scope_name;
use crate::lazy::Laziness;
use crate::{Error, Level, Result, Vm};

/// The VM's side of collection.
pub struct Collecting {
    /// The ids of the fibers that are running destructors for the collector; `None` is the main one.
    finalizing_in: Vec<Option<u32>>,
    /// When the VM was made.
    pub since: Instant,
    pub destructor_time: Duration,
}

impl Default for Collecting {
    fn default() -> Collecting {
        Collecting { finalizing_in: Vec::new(), since: Instant::now(), destructor_time: Duration::ZERO }
    }
}

impl Vm {
    /// Does what the heap has asked for: destructors, the memory limit, collection and interrupts.
    #[inline]
    pub fn safepoint(&mut self) -> Result<()> {
        if hathi_heap::attention() { self.attend() } else { Ok(()) }
    }

    #[cold]
    fn attend(&mut self) -> Result<()> {
        self.serve_observers();
        let (passed_limit, is_due) = (memory::take_limit_passed(), collector::take_due());
        self.finish_releases()?;
        if passed_limit && collector::is_enabled() && memory::over_limit().is_some() {
            self.stack.shrink();
            self.collect_cycles()?;
        } else if is_due {
            if !collector::is_mid_trial() {
                self.stack.shrink();
            }
            collector::step(&|visit| self.for_main_roots(visit));
            self.finalize_garbage(collector::SLICE, &mut 0)?;
        }
        match memory::over_limit().filter(|_| passed_limit) {
            Some(failure) => Err(failure.into()),
            None => self.deliver_events(),
        }
    }

    pub(crate) fn finish_releases(&mut self) -> Result<()> {
        self.destruct_each(hathi_heap::take_paused().into_iter().flatten())
    }

    /// Whether the running code is inside a destructor that the collector has asked for.
    pub fn is_collecting(&self) -> bool {
        self.collecting.finalizing_in.iter().any(|fiber| fiber.is_none_or(|id| self.fibers.is_active(id)))
    }

    /// Collects all garbage cycles, running their destructors, and gives the number of arrays and objects freed.
    /// Inside one of those destructors it does nothing.
    pub fn collect_cycles(&mut self) -> Result<usize> {
        if self.is_collecting() {
            return Ok(0);
        }
        let (mut freed, must_retry) = (collector::collect(), collector::has_finalizable());
        let mut outcome = self.finalize_garbage(Duration::MAX, &mut freed);
        if must_retry {
            freed += collector::collect();
            let later = self.finalize_garbage(Duration::MAX, &mut freed);
            outcome = self.and_then_failed(outcome, later);
        }
        outcome.map(|()| freed)
    }

    /// Runs the destructors that the collector has found, starting none after `patience` has passed.
    /// Objects whose cycle the destructors break are added to `freed`.
    fn finalize_garbage(&mut self, patience: Duration, freed: &mut usize) -> Result<()> {
        if !collector::has_finalizable() || self.is_collecting() {
            return self.finish_releases();
        }
        let (start, fiber) = (Instant::now(), self.current_fiber().map(Object::id));
        self.collecting.finalizing_in.push(fiber);
        // Each is held until all have run, so that none sees another half freed.
        let mut held = Vec::new();
        let garbage = std::iter::from_fn(|| (start.elapsed() < patience).then(collector::next_finalizable).flatten());
        let outcome = self.destruct_each(garbage.inspect(|object| held.push((object.holders() > 1, object.clone()))));
        *freed += held.iter().filter(|(was_in_cycle, object)| *was_in_cycle && object.holders() == 1).count();
        drop(held);
        let released = self.finish_releases();
        self.collecting.finalizing_in.retain(|other| *other != fiber);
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
            // What a destructor frees is destructed once its frame has gone, which is recursion too.
            let destructed = self.deeper(|vm| vm.destruct(&object));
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
