//! The interpreter: fast paths in front of a general executor.
//!
//! Each bytecode instruction has a twin [`Instruction`] in its [`Prepared`] function. When it is first reached,
//! the twin is rewritten to a special form with its caches inside. A special form that meets anything unusual
//! changes nothing, and [`Vm::step`] executes the bytecode with all of PHP's rules.

mod declare;
mod fast;
mod instruction;
mod loops;
mod operands;
mod parking;
mod prepared;
mod sites;
mod specialize;
mod step;
pub mod tier;

use hathi_bytecode::Label;
use hathi_heap::Value;

pub(crate) use fast::{enter_exactly, enter_plainly, enter_with_surplus, lend};
pub use instruction::Instruction;
pub(crate) use parking::Parking;
pub(crate) use prepared::{Entry, Prepared};

use crate::{Result, Vm};

/// Where control goes after an instruction.
pub(crate) enum Next {
    /// To the instruction after the current frame's.
    Advance,
    Jump(Label),
    /// To the current frame's instruction: the frame has changed, or the instruction runs again.
    Resume,
    /// To the native code that waits for the frame which has just ended.
    Finish(Value),
    /// To a handler of the error, which arose on the way from the current frame's instruction to this one.
    Fail(Label, crate::Error),
}

impl Vm {
    /// [`Vm::run`] for native code that has more to do afterwards, and has made sure of native stack.
    #[inline]
    pub(crate) fn run_nested(&mut self, first: Result<Next>) -> Result<Value> {
        self.fibers.native_callers += 1;
        let result = self.run(first);
        self.fibers.native_callers -= 1;
        result
    }

    /// [`Vm::run_nested`] for a frame that has just been entered.
    #[inline(always)]
    pub(crate) fn run_entered(&mut self) -> Result<Value> {
        self.fibers.native_callers += 1;
        let result = self.interpret().or_else(|outcome| self.run(outcome));
        self.fibers.native_callers -= 1;
        result
    }

    /// Interprets until a frame that native code waits for ends, or the fiber suspends.
    #[inline(never)]
    pub(crate) fn run(&mut self, mut outcome: Result<Next>) -> Result<Value> {
        loop {
            if let Some(result) = self.proceed(outcome)? {
                return Ok(result);
            }
            outcome = match self.interpret() {
                Ok(result) => return Ok(result),
                Err(outcome) => outcome,
            };
        }
    }

    /// Points the current frame at what runs next, after any destructors and unwinding. Gives the result, if that is all.
    #[inline(always)]
    fn proceed(&mut self, outcome: Result<Next>) -> Result<Option<Value>> {
        let failed = match outcome {
            Ok(Next::Resume) => return Ok(None),
            Ok(Next::Finish(result)) => return Ok(Some(result)),
            Ok(next) => self.move_on(next),
            Err(error) if error.is_suspending() => return Err(error),
            Err(error) => return self.unwind(error, None).map(|()| None),
        };
        if let Err(Next::Fail(label, error)) = failed {
            let live = self.stack.frame().function().liveness().before(label);
            self.unwind(error, Some(live))?;
        }
        Ok(None)
    }

    /// Advances or jumps, after any destructors. Gives back whatever else there is to do.
    #[inline(always)]
    fn move_on(&mut self, next: Next) -> std::result::Result<(), Next> {
        let pc = match next {
            Next::Advance => self.stack.frame().pc.wrapping_add(1),
            Next::Jump(label) => self.stack.frame().function().prepared().at(label),
            other => return Err(other),
        };
        self.safepoint().map_err(|error| Next::Fail(self.stack.frame().function().prepared().label_of(pc), error))?;
        self.stack.frame_mut().pc = pc;
        Ok(())
    }
}
