//! Calls between compiled code and the interpreter.
//!
//! Before compiled code calls any function here it writes out its frames, each with its `pc`.

use std::mem::ManuallyDrop;

use hathi_bytecode::{Arguments, Label, Op};
use hathi_heap::{Tag, Value};

use crate::builtin::Outcome;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::fast::{Exit, unpack_arguments};
use crate::interpreter::{Instruction, Next};
use crate::stack::FrameId;
use crate::{Result, Vm};

/// Runs a frame. For a call, the frame has its header with the number of its arguments and the distance to its caller,
/// and those arguments; it is gone when the code returns a value.
pub type Code = unsafe extern "C" fn(*mut Frame, *mut Vm) -> Returned;

/// A value's payload, and then its tag under the address that the frame has now; or one of a few small words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Returned {
    payload: u64,
    pub(super) word: u64,
}

impl Returned {
    /// The interpreter is to go on in the VM's current frame, with its `outcome`.
    pub const ABANDONED: Returned = Returned { payload: 0, word: 0 };
    /// A call from native code that has not been started.
    const DECLINED: Returned = Returned { payload: 0, word: 1 };
    /// From code that started in a running frame: the frame's instruction is for the interpreter.
    pub const HANDED_BACK: u64 = 2;
    /// From a generator that native code waits for: it has yielded.
    pub(super) const YIELDED: Returned = Returned { payload: 0, word: 3 };
    /// How far the frame's address is shifted in the word.
    pub const FRAME_SHIFT: u32 = 8;

    #[inline(always)]
    pub(super) fn new(payload: u64, tag: Tag, frame: *mut Frame) -> Returned {
        Returned { payload, word: (frame.expose_provenance() as u64) << Returned::FRAME_SHIFT | tag as u64 }
    }

    #[inline(always)]
    fn into_value(self) -> Option<(Value, *mut Frame)> {
        let frame = std::ptr::with_exposed_provenance_mut::<Frame>((self.word >> Returned::FRAME_SHIFT) as usize);
        // SAFETY: with a frame, the word ends in a tag, and the two parts are an owned value's.
        (!frame.is_null())
            .then(|| (unsafe { Value::from_raw(self.payload, std::mem::transmute::<u8, Tag>(self.word as u8)) }, frame))
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn abandon(&mut self, outcome: Result<Next>) -> Returned {
        // The old outcome has been taken, so there is nothing to drop.
        std::mem::forget(std::mem::replace(&mut self.outcome, outcome));
        Returned::ABANDONED
    }

    #[inline(always)]
    pub(super) fn take_outcome(&mut self) -> Result<Next> {
        std::mem::replace(&mut self.outcome, Ok(Next::Resume))
    }

    /// # Safety
    /// The code is the frame's; see [`Code`].
    #[inline(always)]
    pub(super) unsafe fn run_code(&mut self, code: Code, frame: *mut Frame) -> Returned {
        let _owner = self.tier.owner.clone();
        // SAFETY: the function's contract, and the code is kept while it runs.
        unsafe { code(frame, self) }
    }

    /// Makes the interpreter's call to compiled code. Gives the result and the callee's address, unless the interpreter is
    /// to go on with the VM's `outcome`.
    ///
    /// # Safety
    /// As for [`Code`].
    #[inline(always)]
    pub(in crate::interpreter) unsafe fn call_compiled(
        &mut self,
        code: Code,
        callee: *mut Frame,
    ) -> Option<(Value, *mut Frame)> {
        // SAFETY: the function's contract.
        unsafe { self.run_code(code, callee) }.into_value()
    }

    /// Makes native code's call at `id`, whose header and arguments are in place, if compiled code takes it.
    #[inline(always)]
    pub(crate) fn call_compiled_back(&mut self, id: FrameId, count: usize) -> Option<Outcome> {
        let code = self.stack.at(id).function().tier.compiled()?;
        self.stack.at_mut(id).arguments = count as u16;
        self.stack.link(id);
        self.fibers.native_callers += 1;
        // SAFETY: the frame has just been readied.
        let returned = unsafe { self.run_code(code, self.stack.current) };
        if returned.word >> Returned::FRAME_SHIFT != 0 && !hathi_heap::attention() {
            let (value, frame) = returned.into_value()?;
            self.stack.leave_popped(frame);
            self.fibers.native_callers -= 1;
            return Some(Outcome::of(|| Ok(value)));
        }
        self.end_callback(id, returned)
    }

    #[cold]
    fn end_callback(&mut self, id: FrameId, returned: Returned) -> Option<Outcome> {
        let result = match returned.into_value() {
            Some((value, frame)) => {
                self.stack.leave_popped(frame);
                Some(Ok(value))
            }
            None if returned.word == Returned::DECLINED.word => {
                // Without more room the next call would be turned down too. A lack of memory shows when this one is entered.
                let _ = self.stack.reserve_reach();
                self.stack.leave_popped(self.stack.pointer(id));
                None
            }
            None => {
                let outcome = self.take_outcome();
                Some(self.run(outcome))
            }
        };
        self.fibers.native_callers -= 1;
        result.map(|result| Outcome::of(|| result.and_then(|result| self.safepoint().map(|()| result))))
    }

    /// Goes on in compiled code from a point of a running frame.
    ///
    /// # Safety
    /// The code was compiled for that point.
    #[inline(always)]
    pub(super) unsafe fn resume_compiled(
        &mut self,
        code: Code,
        fp: *mut Frame,
        pc: *mut Instruction,
        fuel: usize,
    ) -> Exit {
        self.stack.current = fp;
        self.stack.frame_mut().pc = pc;
        if let Err(failure) = self.stack.reserve_reach() {
            self.abandon(Err(failure.into()));
            return Exit::LEFT;
        }
        // SAFETY: the function's contract.
        let returned = unsafe { self.run_code(code, self.stack.current) };
        if returned.word != Returned::HANDED_BACK {
            return if returned.word == Returned::YIELDED.word { Exit::RETURNED } else { Exit::LEFT };
        }
        self.take_back(returned);
        let frame = self.stack.frame();
        // SAFETY: a frame's `pc` is one of its function's twins.
        let (pc, handler) = (frame.pc, frame.function().plain_handler(unsafe { &*frame.pc }));
        handler(self, self.stack.current, pc, fuel)
    }

    /// Makes the frame that code has handed back the current one.
    #[inline(always)]
    pub(super) fn take_back(&mut self, returned: Returned) {
        self.stack.current = std::ptr::with_exposed_provenance_mut(returned.payload as usize);
    }

    /// Interprets until the frame at `id` ends, for compiled code that waits for it.
    pub(super) fn finish_frame(&mut self, id: FrameId, outcome: Result<Next>) -> Result<Value> {
        self.stack.at_mut(id).flags |= FrameFlags::ENTRY;
        let result = self.run(outcome);
        if result.as_ref().is_err_and(crate::Error::is_suspending) {
            self.stack.at_mut(id).flags.remove(FrameFlags::ENTRY);
        }
        result
    }

    /// Interprets the frame that the current instruction has just pushed.
    #[inline]
    fn finish_callee(&mut self) -> Result<Value> {
        let drops_reference = self.stack.frame().function().decl.returns_reference && !self.caller_keeps_reference();
        let outcome = self.stack.reserve_reach().map(|()| Next::Resume).map_err(Into::into);
        let result = self.finish_frame(self.stack.id(), outcome)?;
        Ok(if drops_reference { result.unref() } else { result })
    }

    /// Starts the current instruction's call the general way. It has so many positional arguments, or else they are collected.
    fn start_current_call(&mut self, count: Option<u32>) -> Result<Option<Value>> {
        let Op::Call { callee, arguments, .. } = *self.stack.frame().op() else {
            unreachable!("a frame is called by a call")
        };
        let call_results = if let Arguments::Positional { call_results, .. } = arguments { call_results } else { 0 };
        self.start_call(
            callee,
            count.map_or(Arguments::Collected, |count| Arguments::Positional { count, call_results }),
        )
    }

    /// Starts a call that an instruction of another kind stands for, as `$object[$key]` does.
    fn start_implied_call(&mut self, id: FrameId, count: usize) -> Result<Option<Value>> {
        let (header, arguments) = self.take_placed(id, count);
        self.safepoint()?;
        self.invoke(header, arguments)
    }

    /// Ends compiled code's call to a built-in that has failed, or has given way to another call.
    #[cold]
    fn follow_failure(&mut self, error: crate::Error, flags: FrameFlags, back: u32, epoch: u32) -> Returned {
        if error.is_suspending() {
            return self.abandon(Err(error));
        }
        let result = self.fail_builtin(error, flags).and_then(|result| result.map_or_else(|| self.finish_callee(), Ok));
        self.return_to_compiled(result, back, epoch)
    }

    /// Ends a call that compiled code made in `epoch`, to a frame `back` bytes above the current one.
    #[inline(always)]
    pub(super) fn return_to_compiled(&mut self, result: Result<Value>, back: u32, epoch: u32) -> Returned {
        match result {
            Ok(value) if !hathi_heap::attention() && epoch == self.tier.epoch => {
                let (payload, tag) = value.into_raw();
                Returned::new(payload, tag, self.stack.current.wrapping_byte_add(back as usize))
            }
            result => self.attend_and_return(Outcome::of(|| result), back, epoch),
        }
    }

    #[inline(never)]
    fn attend_and_return(&mut self, outcome: Outcome, back: u32, epoch: u32) -> Returned {
        let result = outcome.into_result();
        match result.and_then(|value| self.safepoint().map(|()| value)) {
            Ok(value) if epoch == self.tier.epoch => {
                let (payload, tag) = value.into_raw();
                Returned::new(payload, tag, self.stack.current.wrapping_byte_add(back as usize))
            }
            result => {
                let outcome = result.and_then(|value| self.complete(value));
                self.abandon(outcome)
            }
        }
    }
}

/// The [`Code`] of user code that has no other, and of every call that other code turns down.
///
/// # Safety
/// As for [`Code`].
pub unsafe extern "C" fn call_slowly(callee: *mut Frame, vm: *mut Vm) -> Returned {
    // SAFETY: the function's contract.
    let (vm, header) = unsafe { (&mut *vm, &*callee) };
    let (count, back, epoch) = (usize::from(header.arguments), header.back, vm.tier.epoch);
    if header.flags.contains(FrameFlags::ENTRY) {
        return Returned::DECLINED;
    }
    vm.stack.current = callee;
    let id = vm.stack.id();
    vm.stack.leave_popped(callee);
    let started = match (!hathi_heap::attention()).then(|| vm.enter_placed(id, count)).flatten() {
        Some(start) => {
            (vm.stack.at_mut(id).pc, vm.stack.current) = (start, callee);
            Ok(None)
        }
        None if matches!(vm.stack.frame().op(), Op::Call { .. }) => vm.start_current_call(Some(count as u32)),
        None => vm.start_implied_call(id, count),
    };
    let result = started.and_then(|result| result.map_or_else(|| vm.finish_callee(), Ok));
    vm.return_to_compiled(result, back, epoch)
}

/// The [`Code`] of a built-in.
///
/// # Safety
/// As for [`Code`], and the caller is compiled code.
pub unsafe extern "C" fn call_builtin(callee: *mut Frame, vm: *mut Vm) -> Returned {
    // SAFETY: the function's contract; the built-in's frame is the current one until it is released here.
    unsafe {
        let (vm, count, back, flags) = (&mut *vm, usize::from((*callee).arguments), (*callee).back, (*callee).flags);
        let epoch = vm.tier.epoch;
        let value = match vm.run_plain_builtin(callee, count) {
            Some(Ok(value)) => value,
            Some(Err(error)) => return vm.follow_failure(error, flags, back, epoch),
            None => return call_slowly(callee, vm),
        };
        let frame = vm.stack.current;
        vm.stack.leave_popped(frame);
        let value = if (*frame).flags.intersects(FrameFlags::EXTRAS | FrameFlags::CLOSURE | FrameFlags::CONSTRUCTOR) {
            vm.stack.current = frame;
            vm.stack.pop().into_result(value)
        } else {
            let release = |value: *mut Value| drop(ManuallyDrop::into_inner(crate::interpreter::lend(&*value)));
            (0..count).for_each(|index| release(frame.add(1).cast::<Value>().add(index)));
            release(frame.cast());
            value
        };
        if hathi_heap::attention() || epoch != vm.tier.epoch {
            return vm.return_to_compiled(Ok(value), back, epoch);
        }
        let (payload, tag) = value.into_raw();
        Returned::new(payload, tag, frame)
    }
}

/// As a [`Code`], for a call whose arguments have been collected in an array.
///
/// # Safety
/// As for [`call_builtin`], but for the arguments.
pub unsafe extern "C" fn call_collected(callee: *mut Frame, vm: *mut Vm) -> Returned {
    // SAFETY: the function's contract.
    unsafe {
        let (vm, back) = (&mut *vm, (*callee).back);
        if let Some(count) = unpack_arguments(callee, vm.stack.limit, |list| list.len() <= u16::MAX.into()) {
            (*callee).arguments = count as u16;
            return (*callee).function().tier.code.get()(callee, vm);
        }
        let epoch = vm.tier.epoch;
        vm.stack.leave_popped(callee);
        let result = vm.start_current_call(None).and_then(|result| result.map_or_else(|| vm.finish_callee(), Ok));
        vm.return_to_compiled(result, back, epoch)
    }
}

/// Executes the frame's instruction, which is [isolated](crate::Function::isolate), with whatever it calls. Gives the
/// next one as the payload.
///
/// # Safety
/// The frame is the innermost, and the instruction neither ends it nor moves it off the stack.
pub unsafe extern "C" fn execute(frame: *mut Frame, vm: *mut Vm) -> Returned {
    // SAFETY: the function's contract.
    let vm = unsafe { &mut *vm };
    vm.stack.current = frame;
    let (id, pc, epoch) = (vm.stack.id(), vm.stack.frame().pc, vm.tier.epoch);
    loop {
        // SAFETY: a frame's `pc` is one of its function's twins.
        let handler = vm.stack.frame().function().plain_handler(unsafe { &*pc });
        let mut outcome = match handler(vm, vm.stack.current, pc, 1).instruction() {
            Ok(next) if next != pc && vm.stack.id() == id && epoch == vm.tier.epoch => {
                return Returned::new(next.addr() as u64, Tag::Int, vm.stack.current);
            }
            Ok(next) => {
                vm.stack.frame_mut().pc = next;
                Ok(Next::Resume)
            }
            Err(exit) => vm.outcome_of(exit),
        };
        if vm.stack.id() != id {
            let callee = vm.stack.ids().find(|&inner| vm.stack.caller(inner) == Some(id));
            let Some(callee) = callee.filter(|_| !outcome.as_ref().is_err_and(crate::Error::is_suspending)) else {
                return vm.abandon(outcome);
            };
            outcome = match (vm.stack.at(callee).flags.contains(FrameFlags::GENERATOR), outcome) {
                (true, outcome) => vm.finish_frame(callee, outcome).map(|_| Next::Resume),
                (false, Ok(Next::Resume)) if callee == vm.stack.id() => {
                    vm.finish_callee().and_then(|value| vm.complete_call(value))
                }
                (false, outcome) => return vm.abandon(outcome),
            };
        }
        let next = match outcome {
            Ok(Next::Resume) => vm.stack.frame().pc,
            Ok(next @ (Next::Advance | Next::Jump(_))) => match vm.move_on(next) {
                Ok(()) => vm.stack.frame().pc,
                Err(failed) => return vm.abandon(Ok(failed)),
            },
            outcome => return vm.abandon(outcome),
        };
        if epoch != vm.tier.epoch {
            return vm.abandon(Ok(Next::Resume));
        }
        if next != pc {
            return Returned::new(next.addr() as u64, Tag::Int, vm.stack.current);
        }
    }
}

/// Does what the heap has asked for, on the frame's way to the instruction `next`.
///
/// # Safety
/// The frame is the innermost.
pub unsafe extern "C" fn attend(frame: *mut Frame, vm: *mut Vm, next: u32) -> Returned {
    // SAFETY: the function's contract.
    let vm = unsafe { &mut *vm };
    vm.stack.current = frame;
    let epoch = vm.tier.epoch;
    match vm.move_on(Next::Jump(Label(next))) {
        Ok(()) if epoch == vm.tier.epoch => Returned::new(0, Tag::Null, vm.stack.current),
        outcome => vm.abandon(Ok(outcome.err().unwrap_or(Next::Resume))),
    }
}

/// Releases what a frame that is ending has outside the stack.
pub extern "C" fn drop_extras(frame: &mut Frame) {
    drop(frame.take_extras());
}

/// Ends a compiled call that has released its frame, and with it something that has a destructor.
///
/// # Safety
/// The frame has just ended, and the parts are an owned value's.
pub unsafe extern "C" fn attend_after_return(frame: *mut Frame, vm: *mut Vm, payload: u64, tag: Tag) -> Returned {
    // SAFETY: the function's contract; releasing a frame leaves its flags and its distance as they were.
    let (vm, value, flags, back) =
        unsafe { (&mut *vm, ManuallyDrop::new(Value::from_raw(payload, tag)), (*frame).flags, (*frame).back) };
    if flags.contains(FrameFlags::ENTRY) {
        return Returned::new(payload, tag, frame);
    }
    vm.stack.leave_popped(frame);
    vm.return_to_compiled(Ok(ManuallyDrop::into_inner(value)), back, vm.tier.epoch)
}

/// How the interpreter goes on in a frame that compiled code leaves.
pub enum Departure {
    /// With the frame's instruction.
    Here,
    /// With this instruction, once the frame's own has run its destructors.
    Then(Label),
    /// By completing the frame's call with this result.
    Completing(Value),
}

/// Leaves code that was compiled in `epoch` for good. If that code was called, `called` is its frame, which is interpreted to its end.
///
/// # Safety
/// `innermost` is the innermost frame.
pub unsafe fn depart(
    vm: &mut Vm,
    innermost: *mut Frame,
    called: Option<*mut Frame>,
    epoch: u32,
    departure: Departure,
) -> Returned {
    vm.stack.current = called.unwrap_or(innermost);
    let (id, flags, back) = (vm.stack.id(), vm.stack.frame().flags, vm.stack.frame().back);
    vm.stack.current = innermost;
    let outcome = match departure {
        Departure::Here => Ok(Next::Resume),
        Departure::Then(label) => Ok(Next::Jump(label)),
        Departure::Completing(value) => vm.complete_call(value),
    };
    if called.is_none() || flags.contains(FrameFlags::ENTRY) {
        return vm.abandon(outcome);
    }
    let result = vm.finish_frame(id, outcome);
    vm.return_to_compiled(result, back, epoch)
}
