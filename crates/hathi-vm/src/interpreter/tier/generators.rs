//! Resuming generators from compiled code, and yielding from it.

use hathi_heap::{Object, Slot, Tag, Value};

use super::Returned;
use crate::classes::{Generator, Progress};
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::instruction::Store;
use crate::interpreter::{Next, lend};
use crate::stack::FrameId;
use crate::{Result, Vm};

/// The position of a loop over a generator whose current value has been used.
pub const DELIVERED: i64 = 1;

/// How far a try at moving a generator on has got.
pub(crate) enum Step {
    /// It has its next key and value, in these slots.
    Yielded(*const [Slot; 2]),
    /// Its frame is on the stack, and the interpreter is to go on with this.
    Running(FrameId, Result<Next>),
    /// Nothing has changed.
    Refused,
}

impl Vm {
    /// Moves on a generator that has a value, for as long as that takes only compiled code.
    #[inline(always)]
    pub(crate) fn step_generator(&mut self, driver: &Object, sent: &Value) -> Step {
        // SAFETY: both are generators, the driver keeps its leaf, and no borrow of a state lasts while code runs.
        unsafe {
            let own = driver.bare_state::<Generator>().as_ptr();
            let leaf = lend(&(*own).leaf().unwrap_or(driver.as_value()));
            let state = leaf.as_object_unchecked().bare_state::<Generator>().as_ptr();
            let is_resumed = self.has_native_stack()
                && self.resume_plainly([leaf.as_object_unchecked(), driver], &mut *state, FrameFlags::ENTRY).is_some();
            if !is_resumed && (*state).step_in_array().is_none() {
                return Step::Refused;
            }
            (*own).pass_first_yield();
            if is_resumed {
                let id = self.stack.id();
                if let Some(next) = self.go_on_after_yield(sent) {
                    return Step::Running(id, next);
                }
            }
            Step::Yielded((*state).slots())
        }
    }

    /// Goes on in a generator that native code has just resumed at a `yield`, for as long as there is compiled code for that.
    /// Gives what the interpreter is to go on with, unless the generator has yielded again.
    #[inline(always)]
    fn go_on_after_yield(&mut self, sent: &Value) -> Option<Result<Next>> {
        let frame = self.stack.frame();
        // SAFETY: a frame's `pc` is one of its function's twins.
        let (next, is_discarded) = (frame.pc.wrapping_add(1), unsafe { (*frame.pc).store } == Store::Discard);
        if !is_discarded {
            match self.complete(sent.clone()) {
                Ok(_) if !hathi_heap::attention() => {}
                outcome => return Some(outcome),
            }
        }
        let code = self.stack.frame().function().tier.point_at(next).and_then(|point| point.ready());
        let Some(code) = code.filter(|_| self.stack.reserve_reach().is_ok()) else { return Some(Ok(Next::Advance)) };
        self.stack.frame_mut().pc = next;
        // SAFETY: the code was compiled for that point.
        let returned = unsafe { self.run_code(code, self.stack.current) };
        if returned.word == Returned::HANDED_BACK {
            self.take_back(returned);
        }
        (returned.word != Returned::YIELDED.word).then(|| self.take_outcome())
    }

    /// Runs a generator until it has a value or has finished, for compiled code. Gives the slots of its key and value.
    #[inline(never)]
    fn settle_for_compiled(&mut self, generator: &Object) -> Result<Option<*const [Slot; 2]>> {
        let caller = self.stack.id();
        while let Progress::Entered(next) =
            self.safepoint().and_then(|()| self.settle(generator, FrameFlags::empty()))?
        {
            // A generator that delegates to an array is back off the stack at once.
            if self.stack.id() == caller {
                next?;
            } else {
                self.finish_frame(self.stack.id(), next)?;
            }
        }
        Ok(Generator::element_slots(generator))
    }
}

/// One step of the frame's `foreach` over a generator, whose position was this and is now zero. Gives the address of the
/// element's key, which its value follows, or else null.
///
/// # Safety
/// The frame is the innermost, and its loop holds the generator.
pub unsafe extern "C" fn next_in_generator(
    frame: *mut Frame,
    vm: &mut Vm,
    generator: std::mem::ManuallyDrop<Object>,
    position: i64,
) -> Returned {
    vm.stack.current = frame;
    let epoch = vm.tier.epoch;
    let slots = match (position == DELIVERED).then(|| vm.step_generator(&generator, &Value::NULL)) {
        Some(Step::Yielded(slots)) if !hathi_heap::attention() => Ok(Some(slots)),
        Some(Step::Running(id, next)) => vm.finish_frame(id, next).and_then(|_| vm.settle_for_compiled(&generator)),
        Some(Step::Refused) => {
            Generator::request_next(&generator);
            vm.settle_for_compiled(&generator)
        }
        Some(Step::Yielded(_)) | None => vm.settle_for_compiled(&generator),
    };
    match slots {
        Ok(slots) if epoch == vm.tier.epoch => {
            Returned::new(slots.map_or(0, |slots| slots.expose_provenance() as u64), Tag::Int, vm.stack.current)
        }
        outcome => vm.abandon(outcome.map(|_| Next::Resume)),
    }
}

/// Ends compiled code by yielding a key, which may be undefined, and a value. It takes over both.
///
/// # Safety
/// The frame is a generator's that may yield, and the innermost. No register is live past the first `live`.
pub unsafe extern "C" fn yield_element(frame: *mut Frame, vm: &mut Vm, element: &[Value; 2], live: usize) -> Returned {
    vm.stack.current = frame;
    let take = |value| std::mem::ManuallyDrop::into_inner(lend(value));
    // SAFETY: the function's contract.
    let (state, key, value) = (unsafe { vm.running_generator_state() }, take(&element[0]), take(&element[1]));
    match vm.yield_plainly(state, Some(key).filter(|key| !key.is_undef()), value, live) {
        Ok(flags) if flags.contains(FrameFlags::ENTRY) => Returned::YIELDED,
        outcome => vm.abandon(outcome.map(|_| Next::Resume).map_err(Into::into)),
    }
}
