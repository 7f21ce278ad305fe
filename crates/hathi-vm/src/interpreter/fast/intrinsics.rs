//! Calls to built-ins that need no frame: those that run no PHP code, given arguments of the right types.
//!
//! One that fails is run again the general way, so that its error has a trace.

use std::mem::{ManuallyDrop, MaybeUninit};

use hathi_heap::{Tag, Value};

use super::{Handled, Lent, Machine};
use crate::builtin::{Call, Native};
use crate::interpreter::instruction::{Branch, Src};
use crate::interpreter::prepared::MOST_PLAIN_ARGUMENTS;
use crate::type_check::Tags;

/// A built-in, and each argument with the tags that it takes.
pub(in crate::interpreter) struct PureCall {
    pub native: Native,
    pub arguments: [(Src, Tags); MOST_PLAIN_ARGUMENTS],
}

impl crate::Vm {
    /// Tries a pure built-in without a frame.
    #[inline(always)]
    pub fn try_frameless(&mut self, native: Native, call: &Call) -> Option<Value> {
        self.is_frameless = true;
        let result = native(self, call).into_result();
        self.is_frameless = false;
        result.ok()
    }
}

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

    /// `abs(a)`
    #[inline(always)]
    pub(super) fn abs(&mut self) -> Handled {
        let result = self.peek(self.a()).as_int()?.checked_abs()?;
        self.skip_fused();
        self.finish(result.into(), false)
    }

    /// Makes the [`PureCall`] that `data` points at, which has `count` arguments.
    #[inline(always)]
    pub(super) fn call_pure(&mut self, count: usize) -> Handled {
        let PureCall { native, arguments } = self.site();
        let arguments = &arguments[..count.min(MOST_PLAIN_ARGUMENTS)];
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        for (copy, &(src, tags)) in lent.iter_mut().zip(arguments) {
            let mut argument = self.raw(src);
            // Only a parameter taken by reference has the tag of one.
            if !tags.contains(argument.tag()) {
                std::hint::cold_path();
                argument = Some(super::through_reference(argument)).filter(|argument| tags.contains(argument.tag()))?;
            }
            copy.write(argument);
        }
        // SAFETY: the copies have just been written, and the built-in cannot change the registers.
        let args = unsafe { std::slice::from_raw_parts(lent.as_ptr().cast(), arguments.len()) };
        let result = self
            .save()
            .try_frameless(*native, &Call { args, this: const { &Value::UNDEF }, class: None, named: None })?;
        for &(src, _) in arguments {
            self.release(src);
        }
        if self.op().branch != Branch::Store {
            // Only calls that give a boolean or an integer branch.
            let result = ManuallyDrop::new(result);
            return self.answer(result.tag() == Tag::True || result.as_int().is_some_and(|int| int != 0), true);
        }
        self.skip_fused();
        self.finish(result, true)
    }
}
