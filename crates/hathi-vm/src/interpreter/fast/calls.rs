//! Passing positional arguments, and entering a callee's frame.

use std::mem::MaybeUninit;

use hathi_heap::{Place, Tag, Value};

use super::{Flow, Handled, Lent, Machine, lend, through_reference};
use crate::builtin::Call;
use crate::classes::Closure;
use crate::frame::{Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::interpreter::Instruction;
use crate::interpreter::instruction::Src;
use crate::interpreter::prepared::{Entry, MOST_PLAIN_ARGUMENTS, Prepared, PreparedParameter};
use crate::type_check::Tags;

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
        if frame.cast::<u8>().wrapping_add(prepared.frame_bytes as usize + Entry::SLACK * VALUE_BYTES) > limit {
            return None;
        }
        let (mut parameter, mut register) = (prepared.parameters.as_ptr(), registers);
        while register != registers.add(arguments) {
            if !(*parameter).tags.contains(super::load(register).tag()) && !takes_otherwise(&*parameter, &mut *register)
            {
                return None;
            }
            (parameter, register) = (parameter.add(1), register.add(1));
        }
        while register != registers.add(prepared.parameters.len()) {
            register.write((*parameter).default.clone());
            (parameter, register) = (parameter.add(1), register.add(1));
        }
        clear(register, registers.add(prepared.locals as usize));
        if prepared.has_captures {
            copy_captured(frame);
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

/// Makes registers undefined, [`Entry::SLACK`] at a time and at least once, so perhaps some past `end`.
///
/// # Safety
/// Those registers hold nothing, and lie in the stack.
#[inline(always)]
unsafe fn clear(mut register: *mut Value, end: *mut Value) {
    loop {
        for _ in 0..Entry::SLACK {
            // SAFETY: the function's contract. A volatile store keeps the loop short, where a vectorised one would not be.
            unsafe { register.cast::<Tag>().add(size_of::<u64>()).write_volatile(Tag::Undef) };
            register = register.wrapping_add(1);
        }
        if register >= end {
            break;
        }
    }
}

/// # Safety
/// The frame is a closure's, and the locals that it captures hold nothing.
#[inline(always)]
unsafe fn copy_captured(frame: *mut Frame) {
    // SAFETY: the function's contract; nothing changes the closure meanwhile.
    unsafe {
        let Some(closure) = (*frame).closure() else { return };
        let (state, registers) =
            (&*closure.bare_state::<Closure>().as_ptr(), frame.byte_add(HEADER_BYTES).cast::<Value>());
        for (capture, position) in (*frame).function().decl.captures.iter().zip(0..) {
            if let Some(value) =
                state.captured.get_in_list(position).filter(|value| value.tag() != Closure::ABSENT.tag())
            {
                registers.add(capture.inner.0 as usize).write(value.to_value());
            }
        }
    }
}

/// As [`enter_plainly`], for a function with just this many parameters. Gives its first instruction.
///
/// # Safety
/// That many arguments follow the header, and `limit` ends their stack.
#[inline(always)]
pub(crate) unsafe fn enter_exactly(frame: *mut Frame, arguments: usize, limit: *mut u8) -> Option<*mut Instruction> {
    // SAFETY: the function's contract, and the frame's size is checked before its locals are touched.
    unsafe {
        let (entry, registers) = (&*(*frame).function().entry.as_ptr(), frame.byte_add(HEADER_BYTES).cast::<Value>());
        if entry.parameters_plus_one as usize != arguments + 1
            || (*frame).flags.contains(FrameFlags::EXTRAS)
            || frame.cast::<u8>().wrapping_add(entry.frame_bytes as usize) > limit
        {
            return None;
        }
        for index in 0..arguments {
            let argument = super::load(registers.add(index));
            if !entry.tags.get_unchecked(index).contains(argument.tag())
                && !entry.checks.get_unchecked(index).as_ref()?.surely_admits(argument.as_object()?.class_id())
            {
                return None;
            }
        }
        clear(registers.add(arguments), registers.add(entry.locals as usize));
        (*frame).arguments = arguments as u16;
        Some(entry.start)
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
                return self.aside(Machine::call_compiled);
            }
            let prepared = (*callee).function().prepared.get()?;
            if !prepared.takes_plainly(arguments) || (*callee).flags.contains(FrameFlags::EXTRAS) {
                return self.aside(Machine::call_with_surplus);
            }
            if prepared.native.is_some() {
                return self.aside(Machine::call_builtin);
            }
            enter_plainly(callee, prepared, arguments, self.vm().stack.limit)?;
            self.enter(offset, prepared.start())
        }
    }

    /// As [`Machine::call`], for a function that has been compiled.
    #[inline(always)]
    fn call_compiled(&mut self) -> Handled {
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        // SAFETY: as in `call`.
        unsafe {
            let (code, prepared) = ((*callee).function().tier.compiled()?, (*callee).function().prepared.get()?);
            if !prepared.takes_plainly(arguments) || (*callee).flags.contains(FrameFlags::EXTRAS) {
                return self.call_with_surplus();
            }
            if !self.vm().has_native_stack() {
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
        let (offset, arguments) = (self.b().offset(), self.op().c as usize);
        let callee = self.header_at(offset);
        let argument = |index: usize| self.register(offset + HEADER_BYTES + index * VALUE_BYTES);
        // SAFETY: as in `call`. Everything is checked before an argument is moved, so that entering cannot fail.
        unsafe {
            let function = (*callee).function();
            let (prepared, fixed) = (function.prepared.get()?, function.fixed_parameters());
            let fits = |index: usize| {
                prepared
                    .parameters
                    .get(index.min(fixed))
                    .map_or(Tags::VALUES, |parameter| parameter.tags)
                    .contains(argument(index).tag())
            };
            let is_plain = prepared.native.is_none()
                && prepared.takes_plainly(fixed)
                && !(*callee).flags.contains(FrameFlags::EXTRAS);
            (is_plain && arguments > fixed && self.has_room(callee, prepared) && (0..arguments).all(fits))
                .then_some(())?;
            let surplus = hathi_heap::Array::list(arguments - fixed, |index| argument(fixed + index).take());
            enter_plainly(callee, prepared, fixed, self.vm().stack.limit).expect("the call has been checked");
            if function.is_variadic() {
                *argument(fixed) = Value::from(&surplus);
            }
            (*callee).extras_mut().surplus = surplus;
            self.enter(offset, prepared.start())
        }
    }

    #[inline(always)]
    fn has_room(&self, callee: *mut Frame, prepared: &Prepared) -> bool {
        callee.cast::<u8>().wrapping_add(prepared.frame_bytes as usize + Entry::SLACK * VALUE_BYTES)
            <= self.vm().stack.limit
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
        let is_plain =
            |list: &hathi_heap::Array| list.has_list_layout() && list.values().all(|value| value.tag() != Tag::Ref);
        // SAFETY: a pending call's header is there.
        let takes_values = unsafe { (*self.header_at(offset)).function().by_reference == 0 };
        (takes_values && collected.as_array()?.is_empty() && is_plain(list.as_array()?)).then_some(())?;
        *collected = self.own(src, list);
        self.next()
    }

    /// A plain call to user code at `b`, whose arguments have been collected in a list.
    #[inline(always)]
    pub(super) fn call_list(&mut self) -> Handled {
        let offset = self.b().offset();
        let (callee, collected) =
            (self.header_at(offset), self.raw_register(Src::from_bits((offset + HEADER_BYTES) as u32)));
        let list = collected.as_array().filter(|list| list.has_list_layout())?;
        // SAFETY: a pending call's header is there. The arguments are written only if the frame fits, and have
        // been checked, so that entering cannot fail; nothing above the header is live but the list.
        unsafe {
            let prepared = (*callee)
                .function()
                .prepared
                .get()
                .filter(|prepared| prepared.native.is_none() && prepared.takes_plainly(list.len()))?;
            let fits = list
                .values()
                .zip(&prepared.parameters)
                .all(|(argument, parameter)| parameter.tags.contains(argument.tag()));
            (fits && self.has_room(callee, prepared) && !(*callee).flags.contains(FrameFlags::EXTRAS)).then_some(())?;
            for (index, argument) in list.values().enumerate() {
                self.define(offset + HEADER_BYTES + index * VALUE_BYTES, argument.to_value());
            }
            enter_plainly(callee, prepared, list.len(), self.vm().stack.limit).expect("the call has been checked");
            drop(std::mem::ManuallyDrop::into_inner(collected));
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
            let is_plain =
                |prepared: &&Prepared| prepared.takes_plainly(count) && !(*callee).flags.contains(FrameFlags::EXTRAS);
            let native = function.prepared.get().filter(is_plain)?.native?;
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
            Some(super::call_native(
                native,
                self,
                &Call {
                    args: std::slice::from_raw_parts(lent.as_ptr().cast(), count),
                    this: &this,
                    class,
                    named: None,
                },
            ))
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
