//! Calls to built-ins that need no frame: those that run no PHP code, given arguments of the right types.
//!
//! One that fails is run again the general way, so that its error has a trace.

use std::mem::MaybeUninit;

use hathi_heap::Value;

use super::{Handled, Lent, Machine};
use crate::builtin::{Call, Native};
use crate::interpreter::instruction::Src;
use crate::interpreter::prepared::MOST_PLAIN_ARGUMENTS;
use crate::type_check::Tags;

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

    /// Calls the function that `cache` points at. `data` points at its arguments, each with the tags that it takes.
    #[inline(always)]
    pub(super) fn call_pure(&mut self) -> Handled {
        let (arguments, native) = (self.site::<Box<[(Src, Tags)]>>(), *self.cached::<Native>());
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        let mut has_temps = false;
        for (copy, &(src, tags)) in lent.iter_mut().zip(arguments) {
            let argument = copy.write(self.raw(src));
            has_temps |= src.is_consumed() & argument.is_counted();
            // Only a parameter taken by reference has the tag of one.
            if !tags.contains(argument.tag()) && !tags.contains(copy.write(self.peek(src)).tag()) {
                return None;
            }
        }
        // SAFETY: the copies have just been written, and the built-in cannot change the registers.
        let args = unsafe { std::slice::from_raw_parts(lent.as_ptr().cast(), arguments.len()) };
        let vm = self.save();
        vm.is_frameless = true;
        let result = native(vm, &Call { args, this: &Value::UNDEF, class: None, named: None });
        vm.is_frameless = false;
        let result = result.ok()?;
        if has_temps {
            for &(src, _) in arguments {
                self.release(src);
            }
        }
        self.skip_fused();
        self.finish(result, true)
    }
}
