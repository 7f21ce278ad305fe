//! Resuming generators from compiled code, and yielding from it.

use hathi_heap::{Object, Tag, Value};

use super::Returned;
use crate::classes::{Generator, Progress};
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::Next;
use crate::interpreter::instruction::Store;
use crate::{Result, Vm};

/// The position of a loop over a generator whose current value has been used.
pub const DELIVERED: i64 = 1;

impl Vm {
    /// Goes on in a generator that native code has just resumed at a `yield`, for as long as there is compiled code for that.
    /// Gives what the interpreter is to go on with, unless the generator has yielded again.
    #[inline(always)]
    pub(crate) fn go_on_after_yield(&mut self) -> Option<Result<Next>> {
        let frame = self.stack.frame();
        // SAFETY: a frame's `pc` is one of its function's twins.
        let (next, is_discarded) = (frame.pc.wrapping_add(1), unsafe { (*frame.pc).store } == Store::Discard);
        let code = frame.function().tier.point_at(next).and_then(|point| point.ready());
        let Some(code) = code.filter(|_| is_discarded && self.stack.reserve_reach().is_ok()) else {
            return Some(self.complete(Value::NULL));
        };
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
    fn settle_for_compiled(&mut self, generator: &Object) -> Result<Option<*const [hathi_heap::Slot; 2]>> {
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
    // SAFETY: it is a generator, and no borrow of its state lasts while it runs.
    let (state, epoch) = (unsafe { generator.bare_state::<Generator>() }.as_ptr(), vm.tier.epoch);
    let slots = 'found: {
        let is_plain = position == DELIVERED && vm.has_native_stack();
        // SAFETY: as above.
        if !is_plain || vm.resume_plainly(&generator, unsafe { &mut *state }, FrameFlags::ENTRY).is_none() {
            if position == DELIVERED {
                Generator::request_next(&generator);
            }
            break 'found vm.settle_for_compiled(&generator);
        }
        let id = vm.stack.id();
        match vm.go_on_after_yield() {
            // SAFETY: as above.
            None if !hathi_heap::attention() => Ok(unsafe { &*state }.own_slots()),
            None => vm.settle_for_compiled(&generator),
            Some(next) => vm.finish_frame(id, next).and_then(|_| vm.settle_for_compiled(&generator)),
        }
    };
    match slots {
        Ok(slots) if epoch == vm.tier.epoch => {
            Returned::new(slots.map_or(0, |slots| slots.expose_provenance() as u64), Tag::Int, vm.stack.current)
        }
        outcome => vm.abandon(outcome.map(|_| Next::Resume)),
    }
}

/// Ends compiled code by yielding a value that it owns, under a key unless that is undefined.
///
/// # Safety
/// The frame is a generator's that may yield, and the innermost.
pub unsafe extern "C" fn yield_element(
    frame: *mut Frame,
    vm: &mut Vm,
    value: u64,
    value_tag: Tag,
    key: u64,
    key_tag: Tag,
) -> Returned {
    vm.stack.current = frame;
    // SAFETY: the function's contract.
    let (state, value, key) =
        unsafe { (vm.running_generator_state(), Value::from_raw(value, value_tag), Value::from_raw(key, key_tag)) };
    match vm.yield_plainly(state, Some(key).filter(|key| !key.is_undef()), value) {
        Ok(flags) if flags.contains(FrameFlags::ENTRY) => Returned::YIELDED,
        outcome => vm.abandon(outcome.map(|_| Next::Resume).map_err(Into::into)),
    }
}
