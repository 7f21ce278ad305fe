//! Passing positional arguments, and entering a callee's frame.

use std::mem::MaybeUninit;

use hathi_heap::{Object, Place, Tag, Value};

use super::{Flow, Handled, Lent, Machine, lend, through_reference};
use crate::Function;
use crate::classes::Closure;
use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::prepared::{Entry, MOST_PLAIN_ARGUMENTS, Prepared, PreparedParameter};

/// Readies the frame of user code whose header and arguments are in place, if the call is a plain one.
///
/// # Safety
/// `prepared` is the header's function's, `arguments` values follow the header, and `limit` ends their stack.
#[inline(always)]
pub(crate) unsafe fn enter_plainly(
    frame: *mut Frame,
    prepared: &Prepared,
    arguments: usize,
    limit: *mut u8,
) -> Option<()> {
    // SAFETY: the function's contract; a plain call has no more arguments than parameters, or those than locals.
    unsafe {
        let registers = frame.byte_add(HEADER_BYTES).cast::<Value>();
        if frame.cast::<u8>().wrapping_add(prepared.frame_bytes as usize) > limit {
            return None;
        }
        let parameters = prepared.parameters.as_ptr();
        for index in 0..arguments {
            let (parameter, argument) = (&*parameters.add(index), &mut *registers.add(index));
            if !parameter.tags.contains(super::load(argument).tag()) && !takes_otherwise(parameter, argument) {
                return None;
            }
        }
        let mut next = arguments;
        while next < prepared.parameters.len() {
            registers.add(next).write((*parameters.add(next)).default.clone());
            next += 1;
        }
        while next < prepared.locals as usize {
            // A volatile store keeps this a short loop rather than a vectorised one.
            registers.add(next).cast::<Tag>().add(size_of::<u64>()).write_volatile(Tag::Undef);
            next += 1;
        }
        if prepared.has_captures
            && let Some(closure) = (*frame).closure()
        {
            copy_captured(closure, (*frame).function(), registers);
        }
        (*frame).arguments = arguments as u16;
    }
    Some(())
}

/// Whether the parameter takes an object, a reference, or an integer that becomes a float.
#[inline(always)]
fn takes_otherwise(parameter: &PreparedParameter, argument: &mut Value) -> bool {
    let Some(check) = &parameter.check else { return false };
    if parameter.by_reference {
        return argument.as_reference().is_some() && check.surely_fits(&through_reference(lend(argument)));
    }
    match argument.as_int() {
        Some(int) => check.tags.contains(Tag::Float).then(|| *argument = Value::float(int as f64)).is_some(),
        None => check.surely_fits(argument),
    }
}

/// # Safety
/// `registers` are the function's locals, and those that it captures hold nothing.
#[inline]
unsafe fn copy_captured(closure: &Object, function: &Function, registers: *mut Value) {
    let state = closure.state::<Closure>();
    for (capture, position) in function.decl.captures.iter().zip(0i64..) {
        if let Some(value) = state.captured.get(position) {
            // SAFETY: the function's contract.
            unsafe { registers.add(capture.inner.0 as usize).write(value.to_value()) };
        }
    }
}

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
            let entry = &*(*callee).function().entry.as_ptr();
            let registers = callee.byte_add(HEADER_BYTES).cast::<Value>();
            let has_room = callee.cast::<u8>().wrapping_add(entry.frame_bytes as usize) <= self.vm().stack.limit;
            let is_exact =
                entry.parameters_plus_one as usize == ARGUMENTS + 1 && !(*callee).flags.contains(FrameFlags::EXTRAS);
            let fits = |index: usize| {
                let argument = super::load(registers.add(index));
                entry.tags[index].contains(argument.tag())
                    || entry.checks[index].as_ref().is_some_and(|check| check.surely_fits(&argument))
            };
            let mut is_quick = is_exact && has_room;
            for index in 0..ARGUMENTS {
                is_quick = is_quick && fits(index);
            }
            if !is_quick {
                return Some(Flow::Aside(otherwise));
            }
            let clear =
                |index: usize| registers.add(index).cast::<Tag>().add(size_of::<u64>()).write_volatile(Tag::Undef);
            for index in ARGUMENTS..ARGUMENTS + Entry::ALWAYS_CLEARED {
                clear(index);
            }
            for index in ARGUMENTS + Entry::ALWAYS_CLEARED..entry.locals as usize {
                clear(index);
            }
            ((*callee).arguments, (*callee).back, self.frame().pc) = (ARGUMENTS as u16, offset as u32, self.pc);
            (self.fp, self.pc) = (callee, entry.start);
        }
        Some(Flow::Go)
    }

    /// The header is at `b`, with `c` arguments.
    #[inline(always)]
    pub(super) fn call(&mut self) -> Handled {
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: verified code has put a header and that many arguments there.
        unsafe {
            let prepared = (*callee).function().prepared.get()?;
            if !prepared.takes_plainly(arguments) || (*callee).flags.contains(FrameFlags::EXTRAS) {
                return None;
            }
            if prepared.native.is_some() {
                return self.aside(Machine::call_builtin);
            }
            enter_plainly(callee, prepared, arguments, self.vm().stack.limit)?;
            (*callee).back = offset as u32;
            self.frame().pc = self.pc;
            (self.fp, self.pc) = (callee, prepared.start());
        }
        if self.is_hot { Some(Flow::Go) } else { self.in_other_frame(Some(Flow::Go)) }
    }

    #[inline(always)]
    fn call_builtin(&mut self) -> Handled {
        let (offset, count) = (self.b().offset(), self.op().c as usize);
        // SAFETY: as in `call`.
        let callee = unsafe { &mut *self.header_at(offset) };
        let mut lent = [const { MaybeUninit::<Lent>::uninit() }; MOST_PLAIN_ARGUMENTS];
        for (index, copy) in lent[..count].iter_mut().enumerate() {
            let argument = copy.write(lend(self.register(offset + HEADER_BYTES + index * VALUE_BYTES)));
            if callee.function().by_reference >> index & 1 != 0 && argument.tag() != Tag::Ref {
                return None;
            }
        }
        (callee.arguments, callee.back, self.frame().pc) = (count as u16, offset as u32, self.pc);
        let (vm, flags) = (self.vm(), callee.flags);
        vm.stack.current = callee;
        // SAFETY: the copies have just been written, and the callee's frame holds what they name.
        let result = vm.run_builtin(unsafe { std::slice::from_raw_parts(lent.as_ptr().cast(), count) }, None);
        let Ok(value) = result else {
            let result = vm.finish_builtin(result).map(Some).or_else(|error| vm.follow_tail_call(error, flags));
            return self.leave_with(result.and_then(|result| vm.entered(result)));
        };
        let fp = std::mem::replace(&mut self.fp, vm.stack.current);
        let handled = self.pop_and_return(value, count, true);
        if self.fp == fp { handled } else { self.in_other_frame(handled) }
    }
}
