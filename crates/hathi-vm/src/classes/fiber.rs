//! `Fiber`: a stack of its own, run on a borrowed native stack.
//!
//! A fiber runs on a *carrier*. If it suspends with only PHP frames on its stack, the interpreter returns
//! and the carrier is free for another. If native code lies between, the fiber *parks* and keeps it.
#![allow(unsafe_code)]

use std::cell::RefCell;

use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::HeldCallable;
use crate::calls::Arguments;
use crate::carrier::{NativeBounds, Segment};
use crate::error::Cause;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::Next;
use crate::prelude::*;
use crate::stack::Stack;

/// How many idle carriers are kept.
const IDLE_CARRIERS: usize = 8;

/// Why a carrier stopped.
enum Stop {
    Finished,
    Suspended,
    Parked,
}

type Handover = Yielder<*mut Vm, Stop>;

struct Carrier {
    coroutine: Coroutine<*mut Vm, Stop, (), Segment>,
    bounds: NativeBounds,
}

impl Carrier {
    fn new() -> Result<Carrier> {
        let segment = Segment::take()?;
        let bounds = segment.bounds(0);
        let coroutine = Coroutine::with_stack(segment, |handover: &Handover, mut input: *mut Vm| {
            loop {
                // SAFETY: whoever resumed the carrier lends it the VM until it stops.
                let stop = unsafe { &mut *input }.carry(handover);
                input = handover.suspend(stop);
            }
        });
        Ok(Carrier { coroutine, bounds })
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        // SAFETY: an idle carrier's frame owns nothing. A parked one is dropped only after a fatal error or with
        // its VM; what its frames own is leaked, and nothing points into them.
        unsafe { self.coroutine.force_reset() }
    }
}

/// What the code that resumed a fiber gets back when the fiber stops.
struct Resumer {
    fiber: Object,
    stack: Stack,
}

/// The VM's side of fibers.
#[derive(Default)]
pub(crate) struct Fibers {
    /// Outermost first.
    running: Vec<Resumer>,
    #[expect(clippy::vec_box, reason = "a switch moves one word")]
    idle: Vec<Box<Carrier>>,
    /// The running fiber's way out.
    handover: Option<std::ptr::NonNull<Handover>>,
    /// How many native callers in the running fiber wait for PHP code.
    pub native_callers: usize,
    /// Set while code runs that the program did not call, and that may not switch.
    pub is_switching_blocked: bool,
    /// What the fiber that is being switched to is to call, if it is new.
    starting: Option<(Callable, Arguments)>,
    /// What the other side of a switch gets.
    message: Option<Result<Value>>,
    /// A [`Cause::Suspending`] to use again.
    suspending: Option<Error>,
    /// The level that a new fiber reports at, and the generation of the settings that it was read from.
    first_reporting: (i64, u64),
}

impl Vm {
    /// The running fiber, unless that is the main one.
    pub fn current_fiber(&self) -> Option<&Object> {
        self.fibers.running.last().map(|resumer| &resumer.fiber)
    }
}

impl Fibers {
    /// Whether the fiber with this id is running, or waits for one that is.
    pub fn is_active(&self, id: u32) -> bool {
        self.running.iter().any(|resumer| resumer.fiber.id() == id)
    }

    #[inline(always)]
    fn receive(&mut self) -> Result<Value> {
        self.message.take().unwrap_or(Ok(Value::NULL))
    }

    #[inline(always)]
    fn check_switchable(&self) -> Result<()> {
        if self.is_switching_blocked {
            Err(fiber_error("Cannot switch fibers in current execution context"))
        } else {
            Ok(())
        }
    }

    pub fn is_on_main(&self) -> bool {
        self.running.is_empty()
    }

    /// The stacks that wait for the running fiber, innermost first.
    pub fn resumers(&self) -> impl DoubleEndedIterator<Item = &Stack> {
        self.running.iter().rev().map(|resumer| &resumer.stack)
    }

    /// The main stack, while a fiber runs.
    pub fn main_stack(&mut self) -> Option<&mut Stack> {
        self.running.first_mut().map(|resumer| &mut resumer.stack)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    New,
    Running,
    Suspended,
    Returned,
    Threw,
    Aborted,
}

#[derive(Default, Trace)]
#[trace(finalizer = is_waiting)]
pub struct Fiber {
    callback: HeldCallable,
    stack: Stack,
    result: Slot,
    #[trace(skip)]
    parked: Option<Box<Carrier>>,
    #[trace(skip)]
    error_reporting: i64,
    #[trace(skip)]
    phase: Phase,
    #[trace(skip)]
    is_force_closed: bool,
}

impl Vm {
    /// Reads the stack of a fiber that has started and not ended.
    pub(crate) fn with_fiber_stack<T>(&self, fiber: &Object, read: impl FnOnce(&Stack) -> T) -> Option<T> {
        let running = &self.fibers.running;
        match running.iter().position(|resumer| resumer.fiber == *fiber) {
            Some(index) => Some(read(running.get(index + 1).map_or(&self.stack, |resumed| &resumed.stack))),
            None => Some(fiber.state::<Fiber>())
                .filter(|state| state.phase == Phase::Suspended)
                .map(|state| read(&state.stack)),
        }
    }
}

#[inline(always)]
fn state_of(fiber: &Object) -> &RefCell<Fiber> {
    // SAFETY: callers pass instances of `Fiber`, which is final and has no properties.
    unsafe { fiber.bare_state() }
}

fn fiber_error(message: impl Into<String>) -> Error {
    Error::exception("FiberError", message)
}

impl Vm {
    /// A carrier's work: runs the current fiber until it stops with no native frame left.
    #[inline(always)]
    fn carry(&mut self, handover: &Handover) -> Stop {
        (self.fibers.handover, self.fibers.native_callers) = (Some(handover.into()), 0);
        let result = match self.fibers.starting.take() {
            Some((callback, arguments)) => self.start_fiber(callback, arguments),
            None => match self.fibers.receive() {
                Ok(value) => self.interpret_after(value).or_else(|outcome| self.run_unless_suspending(outcome)),
                Err(error) => {
                    let next = self.finish_builtin(Err(error)).map(|_| Next::Resume);
                    self.run(next)
                }
            },
        };
        match result {
            Err(error) if error.is_suspending() => {
                self.fibers.suspending = Some(error);
                Stop::Suspended
            }
            result => {
                self.fibers.message = Some(result.map_err(|error| self.materialize(error)));
                Stop::Finished
            }
        }
    }

    #[inline(always)]
    fn run_unless_suspending(&mut self, outcome: Result<Next>) -> Result<Value> {
        match outcome {
            Err(error) if error.is_suspending() => Err(error),
            outcome => self.run(outcome),
        }
    }

    fn start_fiber(&mut self, callback: Callable, mut arguments: Arguments) -> Result<Value> {
        self.stack.start_roomy()?;
        if callback.function.by_reference != 0 {
            self.pass_all(&callback.function, &mut arguments)?;
        }
        let header = Frame::of(&callback, FrameFlags::ENTRY | FrameFlags::DYNAMIC);
        drop(callback);
        match self.invoke_plainly(header, arguments)? {
            Some(result) => Ok(result),
            None => self.interpret().or_else(|outcome| self.run_unless_suspending(outcome)),
        }
    }

    /// Runs the fiber until it stops, and gives what it suspended with, or null if it ended.
    #[inline(always)]
    fn switch_to(&mut self, fiber: &Object, state: &RefCell<Fiber>) -> Result<Value> {
        let mut own = state.borrow_mut();
        let mut carrier =
            own.parked.take().or_else(|| self.fibers.idle.pop()).map_or_else(|| Carrier::new().map(Box::new), Ok)?;
        own.phase = Phase::Running;
        own.stack.rescue();
        let stack = std::mem::replace(&mut self.stack, std::mem::take(&mut own.stack));
        self.fibers.running.push(Resumer { fiber: fiber.clone(), stack });
        let reporting = std::mem::replace(&mut self.errors.reporting, own.error_reporting);
        drop(own);
        let outer =
            (self.fibers.handover, self.fibers.native_callers, std::mem::replace(&mut self.native, carrier.bounds));

        let CoroutineResult::Yield(stop) = carrier.coroutine.resume(self) else {
            unreachable!("a carrier loops for ever")
        };

        (self.fibers.handover, self.fibers.native_callers, self.native) = outer;
        let Resumer { stack, .. } = self.fibers.running.pop().expect("it was pushed above");
        let mut own = state.borrow_mut();
        // What is replaced here is empty.
        std::mem::forget(std::mem::replace(&mut own.stack, std::mem::replace(&mut self.stack, stack)));
        own.error_reporting = std::mem::replace(&mut self.errors.reporting, reporting);
        if matches!(stop, Stop::Parked) {
            own.parked = Some(carrier);
        } else if self.fibers.idle.len() < IDLE_CARRIERS {
            self.fibers.idle.push(carrier);
        }
        if matches!(stop, Stop::Finished) {
            return own.finish(self.fibers.receive());
        }
        own.phase = Phase::Suspended;
        if own.parked.is_some() {
            own.stack.shrink()
        } else {
            own.stack.shrink_abandoned()
        }
        self.fibers.receive()
    }

    fn resume_fiber(&mut self, fiber: &Object, with: Result<Value>) -> Result<Value> {
        self.fibers.check_switchable()?;
        let state = state_of(fiber);
        if state.borrow().phase != Phase::Suspended {
            return Err(fiber_error("Cannot resume a fiber that is not suspended"));
        }
        self.fibers.message = Some(with);
        self.switch_to(fiber, state)
    }
}

#[php_class(final, uncloneable, not_serializable, strict_properties)]
impl Fiber {
    fn is_waiting(&self) -> bool {
        self.phase == Phase::Suspended
    }

    fn finish(&mut self, result: Result<Value>) -> Result<Value> {
        self.phase = match &result {
            Ok(_) => Phase::Returned,
            Err(error) if matches!(*error.0, Cause::Aborted) => Phase::Aborted,
            Err(_) => Phase::Threw,
        };
        (self.stack, self.callback) = Default::default();
        self.result.set(result?.unref());
        Ok(Value::NULL)
    }

    /// For Reflection: the callback, until the fiber ends.
    pub fn callback(&self) -> Option<Callable> {
        self.callback.get()
    }

    fn __construct(this: &Object, callback: Callable) -> Result<()> {
        let mut state = state_of(this).borrow_mut();
        if state.phase != Phase::New || state.callback.function.is_some() {
            return Err(fiber_error("Cannot call constructor twice"));
        }
        state.callback = callback.into();
        Ok(())
    }

    #[php(named)]
    fn start(vm: &mut Vm, call: &Call, this: &Object, _args: &[Value]) -> Result<Value> {
        let mut state = state_of(this).borrow_mut();
        let callback = state.callback.get().filter(|_| state.phase == Phase::New);
        let callback = callback.ok_or_else(|| fiber_error("Cannot start a fiber that has already been started"))?;
        vm.fibers.check_switchable()?;
        if vm.fibers.first_reporting.1 != vm.settings.generation {
            let level = vm.ini("error_reporting").map_or(Level::ALL.bits(), |level| hathi_ops::str_to_int(&level));
            vm.fibers.first_reporting = (level, vm.settings.generation);
        }
        state.error_reporting = vm.fibers.first_reporting.0;
        drop(state);
        let arguments = match call.named {
            None => Arguments::of(call.args.iter().cloned()),
            Some(_) => Arguments::bind_for(&callback, &super::functions::forwarded(call, 0))?,
        };
        vm.fibers.starting = Some((callback, arguments));
        vm.switch_to(this, state_of(this)).inspect_err(|_| vm.fibers.starting = None)
    }

    fn resume(vm: &mut Vm, this: &Object, #[default(null)] value: &Value) -> Result<Value> {
        vm.resume_fiber(this, Ok(value.clone()))
    }

    fn get_return(this: &Object) -> Result<Value> {
        let state = state_of(this).borrow();
        let reason = match state.phase {
            Phase::Returned => return Ok(state.result.get()),
            Phase::New => "has not been started",
            Phase::Running | Phase::Suspended => "has not returned",
            Phase::Threw => "threw an exception",
            Phase::Aborted => "exited with a fatal error",
        };
        Err(fiber_error(format!("Cannot get fiber return value: The fiber {reason}")))
    }

    #[php(name = "throw")]
    fn throw(vm: &mut Vm, this: &Object, #[ty("Throwable")] exception: &Object) -> Result<Value> {
        vm.resume_fiber(this, Err(Error::thrown(exception.clone())))
    }

    fn is_started(this: &Object) -> bool {
        this.state::<Fiber>().phase != Phase::New
    }

    fn is_suspended(this: &Object) -> bool {
        this.state::<Fiber>().is_waiting()
    }

    fn is_running(this: &Object) -> bool {
        this.state::<Fiber>().phase == Phase::Running
    }

    fn is_terminated(this: &Object) -> bool {
        matches!(this.state::<Fiber>().phase, Phase::Returned | Phase::Threw | Phase::Aborted)
    }

    fn suspend(vm: &mut Vm, #[default(null)] value: &Value) -> Result<Value> {
        let (Some(resumer), Some(handover)) = (vm.fibers.running.last(), vm.fibers.handover) else {
            return Err(fiber_error("Cannot suspend outside of a fiber"));
        };
        if state_of(&resumer.fiber).borrow().is_force_closed {
            return Err(fiber_error("Cannot suspend in a force-closed fiber"));
        }
        vm.fibers.check_switchable()?;
        vm.fibers.message = Some(Ok(value.clone()));
        if vm.fibers.native_callers == 0 && !vm.stack.frame().flags.contains(FrameFlags::ENTRY) {
            return Err(vm.fibers.suspending.take().unwrap_or_else(|| Error::new(Cause::Suspending)));
        }
        let own = (vm.fibers.handover, vm.fibers.native_callers, vm.native);
        // The VM changes while the fiber is parked, so the compiler must see its address escape.
        let vm = std::hint::black_box(std::ptr::from_mut(vm));
        // SAFETY: the handover lies on the running carrier, and the VM is lent again when that is resumed.
        let vm = unsafe {
            handover.as_ref().suspend(Stop::Parked);
            &mut *vm
        };
        (vm.fibers.handover, vm.fibers.native_callers, vm.native) = own;
        vm.fibers.receive()
    }

    #[php(pure, returns = "?Fiber")]
    fn get_current(vm: &mut Vm) -> Option<Object> {
        vm.fibers.running.last().map(|resumer| resumer.fiber.clone())
    }

    /// Unwinds a suspended fiber through its `finally` blocks.
    #[php(hook)]
    fn destroy(vm: &mut Vm, this: &Object) -> Result<()> {
        if !this.state::<Fiber>().is_waiting() {
            return Ok(());
        }
        this.state_mut::<Fiber>().is_force_closed = true;
        vm.resume_fiber(this, Err(Error::new(Cause::Destroying))).map(drop).or_else(Error::unless_destroying)
    }
}

struct FiberError;

#[php_class(final, extends = "Error", stateless)]
impl FiberError {
    fn __construct(this: &Object) -> Result<()> {
        let _ = this;
        Err(Error::error("The \"FiberError\" class is reserved for internal use and cannot be manually instantiated"))
    }
}

php_exports! { classes: Fiber, FiberError; }
