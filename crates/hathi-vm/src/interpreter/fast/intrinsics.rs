//! Calls to built-ins that need no frame: those that run no PHP code, given arguments of the right types.
//!
//! One that fails is run again the general way, so that its error has a trace.

use std::mem::{ManuallyDrop, MaybeUninit};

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
        // Unless this twin stands for the whole call, the arguments are side by side in temporaries.
        let has_temps = self.op().fused == 0;
        let first: *const Value = match arguments.first() {
            Some((src, _)) if has_temps => self.fp.wrapping_byte_add(src.offset()).cast(),
            _ => {
                for (copy, &(src, _)) in lent.iter_mut().zip(arguments) {
                    copy.write(self.peek(src));
                }
                lent.as_ptr().cast()
            }
        };
        // SAFETY: the temporaries are live and the copies written. With no frame pushed, the stack does not move.
        let args = unsafe { std::slice::from_raw_parts(first, arguments.len()) };
        args.iter().zip(arguments).all(|(argument, (_, tags))| tags.contains(argument.tag())).then_some(())?;
        let vm = self.save();
        vm.is_frameless = true;
        let result = native(vm, &Call { args, this: &Value::UNDEF, class: None, named: None });
        vm.is_frameless = false;
        let result = result.ok()?;
        if has_temps {
            for &(src, _) in arguments {
                drop(ManuallyDrop::into_inner(self.raw_register(src)));
            }
        }
        self.skip_fused();
        self.finish(result, true)
    }
}
