//! Calls to built-ins that need no frame: those that run no PHP code, given arguments of the right types.
//!
//! One that fails is run again the general way, so that its error has a trace.

use std::mem::MaybeUninit;

use hathi_heap::Value;

use super::{Handled, Lent, Machine};
use crate::builtin::Call;
use crate::frame::{HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::instruction::Src;
use crate::interpreter::prepared::{MOST_PLAIN_ARGUMENTS, Prepared};

impl Machine {
    /// `count(a)`
    #[inline(always)]
    pub(super) fn count(&mut self) -> Handled {
        let count = self.peek(self.a()).as_array()?.len();
        self.finish_intrinsic(count.into())
    }

    /// `strlen(a)`
    #[inline(always)]
    pub(super) fn length(&mut self) -> Handled {
        let length = self.peek(self.a()).as_str()?.len();
        self.finish_intrinsic(length.into())
    }

    #[inline(always)]
    fn finish_intrinsic(&mut self, result: Value) -> Handled {
        let released = self.release(self.a());
        self.skip_fused();
        self.finish(result, released)
    }

    /// Calls the function that `cache` points at.
    #[inline(always)]
    fn run_pure(&self, args: &[Value]) -> Option<Value> {
        let prepared = self.cached::<Prepared>();
        let last = prepared.parameters.len().saturating_sub(1);
        args.iter()
            .enumerate()
            .all(|(index, argument)| prepared.parameters[index.min(last)].tags.contains(argument.tag()))
            .then_some(())?;
        prepared.native?(self.save(), &Call { args, this: &Value::UNDEF, class: None, named: None }).ok()
    }

    /// The header, which holds nothing, is at `b`, with `c` arguments.
    #[inline(always)]
    pub(super) fn call_pure(&mut self) -> Handled {
        let (first, count) = (self.b().offset() + HEADER_BYTES, self.op().c as usize);
        // SAFETY: the arguments are live, and the stack does not move under a built-in that runs no PHP code.
        let Some(result) = self.run_pure(unsafe { std::slice::from_raw_parts(self.fp.byte_add(first).cast(), count) })
        else {
            return self.call();
        };
        for index in 0..count {
            drop(self.register(first + index * VALUE_BYTES).take());
        }
        self.finish(result, true)
    }

    /// Stands for a whole call whose arguments, which `data` points at, are locals and constants.
    #[inline(always)]
    pub(super) fn call_pure_directly(&mut self) -> Handled {
        let sources = self.site::<Box<[Src]>>();
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        for (copy, &src) in lent.iter_mut().zip(sources) {
            copy.write(self.peek(src));
        }
        // SAFETY: the copies have just been written, and the built-in cannot change the variables.
        let result = self.run_pure(unsafe { std::slice::from_raw_parts(lent.as_ptr().cast(), sources.len()) })?;
        self.skip_fused();
        self.finish(result, true)
    }
}
