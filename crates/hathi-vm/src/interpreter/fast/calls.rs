//! Passing positional arguments, and making calls.

use std::mem::MaybeUninit;

use hathi_heap::{Place, Tag, Value};

use super::entering::{enter_exactly, enter_plainly, enter_with_surplus, has_room, spreads_plainly, unpack_arguments};
use super::{Flow, Handled, Lent, Machine, lend, through_reference};
use crate::builtin::Call;
use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::Instruction;
use crate::interpreter::prepared::{MOST_PLAIN_ARGUMENTS, Prepared};

impl Machine {
    #[inline(always)]
    pub(super) fn header_at(&self, offset: usize) -> *mut Frame {
        self.fp.wrapping_byte_add(offset)
    }

    /// Passes if the callee takes this argument by value. The argument's index is in `fused`.
    #[inline(always)]
    pub(super) fn by_value(&self) -> Option<()> {
        let index = usize::from(self.op().fused);
        // SAFETY: a pending call's header lies before its arguments.
        let callee = unsafe { &*self.header_at(self.op().dst as usize - index * VALUE_BYTES - HEADER_BYTES) };
        (callee.function().by_reference >> index & 1 == 0).then_some(())
    }

    /// The local `a`.
    #[inline(always)]
    pub(super) fn local_argument(&mut self) -> Handled {
        let (variable, dst) = (self.register(self.a().offset()), self.op().dst as usize);
        let argument = match self.by_value() {
            Some(()) if variable.is_undef() => return None,
            Some(()) => Value::clone(&through_reference(lend(variable))),
            None => return self.aside(Machine::reference_argument),
        };
        self.define(dst, argument);
        self.next()
    }

    #[inline(always)]
    fn reference_argument(&mut self) -> Handled {
        // SAFETY: the place is used at once.
        let reference = unsafe { Place::register(self.register(self.a().offset())) }.make_reference();
        self.define(self.op().dst as usize, reference.into());
        self.next()
    }

    /// As [`Machine::call`], for user code with just this many parameters.
    #[inline(always)]
    pub(super) fn call_exactly<const ARGUMENTS: usize>(&mut self, otherwise: super::Handler) -> Handled {
        let offset = self.b().offset();
        let callee = self.header_at(offset);
        // SAFETY: verified code has put a header and that many arguments there, and the frame's size is checked.
        unsafe {
            let Some(start) = enter_exactly(callee, ARGUMENTS, self.vm().stack.limit) else {
                return Some(Flow::Aside(otherwise));
            };
            self.enter(offset, start)
        }
    }

    /// The header is at `b`, with `c` arguments.
    #[inline(always)]
    pub(super) fn call(&mut self) -> Handled {
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: verified code has put a header and that many arguments there.
        unsafe {
            if (*callee).function().tier.compiled().is_some() {
                return self.aside(Machine::start_calling_compiled);
            }
            let prepared = (*callee).function().prepared.get()?;
            if !prepared.takes_plainly(arguments) || (*callee).is_magic() {
                return self.aside(Machine::call_with_surplus);
            }
            if prepared.native.is_some() {
                return self.aside(Machine::call_builtin);
            }
            enter_plainly(callee, prepared, arguments, self.vm().stack.limit)?;
            self.enter(offset, prepared.start())
        }
    }

    /// Has the twin expect compiled code from now on.
    #[inline(always)]
    fn start_calling_compiled(&mut self) -> Handled {
        if std::mem::replace(&mut self.op_mut().kind, super::Kind::CallCompiled) != super::Kind::CallCompiled {
            let function = self.frame().function();
            function.refresh_handler(function.prepared().label_of(self.pc));
        }
        self.call_compiled()
    }

    /// As [`Machine::call`], for a function that has been compiled.
    #[inline(always)]
    pub(super) fn call_compiled(&mut self) -> Handled {
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: as in `call`.
        unsafe {
            let Some(code) = (*callee).function().tier.compiled() else {
                return Some(Flow::Aside(super::kinds::plain_call()));
            };
            let prepared = (*callee).function().prepared.get()?;
            let (is_plain, has_stack) = (prepared.takes_plainly(arguments), self.vm().has_native_stack());
            if (*callee).is_magic() || !is_plain && ((*callee).function().decl.code.spare_locals == 0 || !has_stack) {
                return self.call_with_surplus();
            }
            if !has_stack {
                enter_plainly(callee, prepared, arguments, self.vm().stack.limit)?;
                return self.enter(offset, prepared.start());
            }
            ((*callee).arguments, (*callee).back) = (arguments as u16, offset as u32);
            let Some((value, callee)) = self.save().call_compiled(code, callee) else {
                return Some(Flow::Exit(super::Exit::LEFT));
            };
            self.fp = callee.byte_sub(offset);
            self.finish(value, false)
        }
    }

    /// As [`Machine::call`], for user code that has no register for some of the arguments.
    #[inline(always)]
    fn call_with_surplus(&mut self) -> Handled {
        let offset = self.b().offset();
        // SAFETY: as in `call`.
        let start = unsafe { enter_with_surplus(self.header_at(offset), self.op().c as usize, self.vm().stack.limit) }?;
        self.enter(offset, start)
    }

    /// Goes on at `start` in the frame at `offset`, which is ready.
    #[inline(always)]
    fn enter(&mut self, offset: usize, start: *mut Instruction) -> Handled {
        self.frame().pc = self.pc;
        (self.fp, self.pc) = (self.header_at(offset), start);
        self.frame().back = offset as u32;
        Some(Flow::Go)
    }

    /// `...a`, where that is a list of plain values and the callee at `b` has no arguments yet and takes no reference.
    #[inline(always)]
    pub(super) fn spread_list(&mut self) -> Handled {
        let (src, offset) = (self.a(), self.b().offset());
        let (list, collected) = (self.defined(src)?, self.register(offset + HEADER_BYTES));
        // SAFETY: a pending call's header is there.
        let function = unsafe { (*self.header_at(offset)).function() };
        (collected.as_array()?.is_empty() && spreads_plainly(list.as_array()?, function)).then_some(())?;
        *collected = self.own(src, list);
        self.next()
    }

    /// A plain call to user code at `b`, whose arguments have been collected in a list.
    #[inline(always)]
    pub(super) fn call_list(&mut self) -> Handled {
        let (offset, limit) = (self.b().offset(), self.vm().stack.limit);
        let callee = self.header_at(offset);
        // SAFETY: a pending call's header is there, with its list. The arguments are checked before they are
        // unpacked, so that entering cannot fail.
        unsafe {
            let prepared = (*callee).function().prepared.get().filter(|prepared| prepared.native.is_none())?;
            let fits = |list: &hathi_heap::Array| {
                prepared.takes_plainly(list.len())
                    && !(*callee).is_magic()
                    && has_room(callee, prepared, limit)
                    && list
                        .values()
                        .zip(&prepared.parameters)
                        .all(|(argument, parameter)| parameter.tags.contains(argument.tag()))
            };
            let count = unpack_arguments(callee, limit, fits)?;
            enter_plainly(callee, prepared, count, limit).expect("the call has been checked");
            self.enter(offset, prepared.start())
        }
    }

    /// As [`Machine::call`], where the callee was a built-in when the instruction first ran.
    #[inline(always)]
    pub(super) fn call_builtin(&mut self) -> Handled {
        let (offset, count) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: as in `call`.
        let (result, flags) = unsafe {
            if (*callee).function().builtin.is_none() {
                return self.aside(Machine::call);
            }
            let flags = (*callee).flags;
            ((*callee).arguments, (*callee).back, self.frame().pc) = (count as u16, offset as u32, self.pc);
            (self.vm().run_plain_builtin(callee, count)?, flags)
        };
        match result {
            Ok(value) => {
                self.fp = self.vm().stack.current;
                self.pop_and_return(value, count, true)
            }
            Err(error) => {
                let vm = self.vm();
                self.leave_with(vm.fail_builtin(error, flags).and_then(|result| vm.entered(result)))
            }
        }
    }
}

impl crate::Vm {
    /// Runs a built-in, if the call is a plain one. Its frame is then the current one.
    ///
    /// # Safety
    /// The header is complete, that many arguments follow it, and its caller's `pc` is set.
    #[inline(always)]
    pub(in crate::interpreter) unsafe fn run_plain_builtin(
        &mut self,
        callee: *mut Frame,
        count: usize,
    ) -> Option<crate::Result<Value>> {
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        // SAFETY: the function's contract; a plain call has no more arguments than there are copies, which are written
        // before they are lent, and the callee's frame holds what they name.
        unsafe {
            let function = (*callee).function();
            let is_plain = |prepared: &&Prepared| prepared.takes_plainly(count) && !(*callee).is_magic();
            let prepared = function.prepared.get().filter(is_plain)?;
            let native = prepared.native?;
            if prepared.must_be_used
                && (*callee.byte_sub((*callee).back as usize)).op().result() == hathi_bytecode::Dst::Discard
            {
                return None;
            }
            let mut by_reference = function.by_reference;
            for index in 0..count {
                let argument = lent
                    .get_unchecked_mut(index)
                    .write(super::load(callee.byte_add(HEADER_BYTES).cast::<Value>().add(index)));
                if by_reference & 1 != 0 && argument.tag() != Tag::Ref {
                    return None;
                }
                by_reference >>= 1;
            }
            self.stack.current = callee;
            let this = lend((*callee).this_value());
            let class = if (*callee).this_payload == 0 { None } else { self.class_called_by(&*callee) };
            let args = std::slice::from_raw_parts(lent.as_ptr().cast(), count);
            Some(native(self, &Call { args, this: &this, class, named: None }).into_result())
        }
    }

    /// Ends the current frame, a built-in's, with its error. Gives the result of a call that it gave way to, or else
    /// pushes that call's frame.
    #[inline]
    pub(in crate::interpreter) fn fail_builtin(
        &mut self,
        error: crate::Error,
        flags: FrameFlags,
    ) -> crate::Result<Option<Value>> {
        if error.is_suspending() {
            return Err(error);
        }
        self.finish_builtin(Err(error)).map(Some).or_else(|error| self.follow_tail_call(error, flags))
    }
}
