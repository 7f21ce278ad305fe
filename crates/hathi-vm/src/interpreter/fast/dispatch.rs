//! How control passes from one handler to the next.
//!
//! Each twin holds the address of its handler, and a handler ends by calling the next one, which the
//! compiler turns into a jump. Stable Rust does not promise that, so a chain of handlers also counts down
//! *fuel* and returns to [`Vm::interpret`] when it runs out; that bounds the native stack in any build.
//!
//! A *hot* handler is inlined into such a function, once for each [`Shape`] of its operands. Any other runs
//! *apart*: it keeps things on the native stack, which would spoil the jump, so it returns to the loop.

use hathi_heap::{Tag, Value};

use super::{Flow, Handled, Machine};
use crate::frame::Frame;
use crate::interpreter::Next;
use crate::interpreter::instruction::{Instruction, Src, Store};
use crate::{Result, Vm};

pub(crate) type Handler = fn(*mut Vm, *mut Frame, *mut Instruction, usize) -> Exit;

const FUEL: usize = if cfg!(debug_assertions) { 1 } else { 500 };

/// Where a chain of handlers stopped, in the VM's current frame: at an instruction, or for one of a few reasons.
/// It is one word because the compiler makes no jump of a call that returns two.
#[derive(Clone, Copy)]
pub(crate) struct Exit(*mut Instruction);

impl Exit {
    /// The VM's `outcome` says how to go on.
    pub const LEFT: Exit = Exit::because(0);
    /// The instruction is for the general executor.
    pub const MISSED: Exit = Exit::because(1);
    /// A frame that native code waits for has ended, and its result is the VM's `returned`.
    pub const RETURNED: Exit = Exit::because(2);

    /// The chain has stopped before this instruction.
    pub fn at(instruction: *mut Instruction) -> Exit {
        Exit(instruction)
    }

    /// The instruction that the chain has stopped before, unless it stopped for a reason.
    #[inline(always)]
    pub fn instruction(self) -> std::result::Result<*mut Instruction, Exit> {
        if self.0 > Exit::RETURNED.0 { Ok(self.0) } else { Err(self) }
    }

    const fn because(reason: usize) -> Exit {
        Exit(std::ptr::without_provenance_mut(reason))
    }
}

/// What a handler is known to be given, so that it need not look.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The flags of the operands `a` and `b`, or [`ANY`].
    pub a: u32,
    pub b: u32,
    pub stores_in_temp: bool,
}

pub(super) const ANY: u32 = u32::MAX;

impl Shape {
    pub const ANY: Shape = Shape { a: ANY, b: ANY, stores_in_temp: false };
}

impl Vm {
    /// Runs the current frame for as long as there are fast paths. Gives the result if a frame that native code
    /// waits for has ended, or else what to go on with.
    #[inline(always)]
    pub(crate) fn interpret(&mut self) -> std::result::Result<Value, Result<Next>> {
        self.interpret_from(Exit(self.stack.frame().pc))
    }

    /// As [`Vm::interpret`], once the built-in whose frame is the current one has returned this.
    #[inline(always)]
    pub(crate) fn interpret_after(&mut self, result: Value) -> std::result::Result<Value, Result<Next>> {
        let (fp, arguments) = (self.stack.current, self.stack.frame().arguments);
        if self.stack.frame().extras().is_some() {
            drop(self.stack.frame_mut().take_extras());
        }
        let mut machine = Machine::new(self, fp, std::ptr::null_mut(), Shape::ANY, false);
        let handled = machine.pop_and_return(result, arguments.into(), true);
        self.interpret_from(pass_on(machine, handled, FUEL))
    }

    #[inline(always)]
    fn interpret_from(&mut self, mut exit: Exit) -> std::result::Result<Value, Result<Next>> {
        while exit.0 > Exit::RETURNED.0 {
            // SAFETY: the running frame keeps its function's twins alive.
            exit = unsafe { (*exit.0).handler }(self, self.stack.current, exit.0, FUEL);
            // A loop that allocates nothing meets no other safepoint.
            if hathi_heap::attention() && exit.0 > Exit::RETURNED.0 {
                exit = attend(self, self.stack.current, exit.0, exit.0);
            }
        }
        if exit.0 == Exit::RETURNED.0 { Ok(self.returned.take()) } else { Err(self.outcome_of(exit)) }
    }

    /// What to go on with after a chain that missed or left.
    #[inline(always)]
    pub(in crate::interpreter) fn outcome_of(&mut self, exit: Exit) -> Result<Next> {
        if exit.0 == Exit::MISSED.0 { self.step() } else { std::mem::replace(&mut self.outcome, Ok(Next::Resume)) }
    }
}

/// What handlers are written as: a type, or a closure that captures nothing.
pub(super) trait Body: Copy {
    fn run(machine: &mut Machine) -> Handled;
}

impl<F: Fn(&mut Machine) -> Handled + Copy> Body for F {
    #[inline(always)]
    fn run(machine: &mut Machine) -> Handled {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: the type has no bytes, and whoever named it had a value of it to copy.
        let closure: F = unsafe { std::mem::zeroed() };
        closure(machine)
    }
}

#[inline(always)]
fn pass_on(machine: Machine, handled: Handled, fuel: usize) -> Exit {
    let Machine { vm, fp, pc, is_hot, .. } = machine;
    match handled {
        Some(Flow::Go) if !is_hot || fuel == 1 => {
            machine.vm().stack.current = fp;
            Exit(pc)
        }
        Some(Flow::Go) => (machine.op().handler)(vm, fp, pc, fuel - 1),
        Some(Flow::Aside(handler)) => handler(vm, fp, pc, fuel),
        Some(Flow::Displace(payload, tag)) => displace(vm, fp, pc, fuel, payload, tag),
        Some(Flow::Return(payload, tag)) => pop_and_return(vm, fp, pc, fuel, payload, tag),
        Some(Flow::Attend(next)) => attend(vm, fp, pc, next),
        Some(Flow::Exit(exit)) => exit,
        None => {
            std::hint::cold_path();
            machine.save();
            Exit::MISSED
        }
    }
}

/// Ends the instruction at `pc` by way of the VM, since the heap wants attention.
#[cold]
#[inline(never)]
pub(super) fn attend(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, next: *mut Instruction) -> Exit {
    let machine = Machine::new(vm, fp, pc, Shape::ANY, false);
    let label = machine.save().stack.frame().function().prepared().label_of(next);
    machine.leave_with(Ok(Next::Jump(label)));
    std::hint::black_box(Exit::LEFT)
}

/// [`Machine::displace`], once for all hot handlers.
#[inline(never)]
fn displace(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, fuel: usize, payload: u64, tag: Tag) -> Exit {
    let mut machine = Machine::new(vm, fp, pc, Shape::ANY, true);
    // SAFETY: the parts are an owned value's, passed apart so that they stay in machine registers.
    let handled = machine.displace(unsafe { Value::from_raw(payload, tag) });
    pass_on(machine, handled, fuel)
}

/// The rest of a return that has something to free.
#[inline(never)]
fn pop_and_return(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, fuel: usize, payload: u64, tag: Tag) -> Exit {
    let mut machine = Machine::new(vm, fp, pc, Shape::ANY, false);
    // SAFETY: as in `displace`.
    let handled = machine.pop_and_return(unsafe { Value::from_raw(payload, tag) }, machine.op().jump as usize, false);
    pass_on(machine, handled, fuel)
}

#[inline(never)]
fn hot<F: Body, const A: u32, const B: u32, const IN_TEMP: bool>(
    vm: *mut Vm,
    fp: *mut Frame,
    pc: *mut Instruction,
    fuel: usize,
) -> Exit {
    let mut machine = Machine::new(vm, fp, pc, Shape { a: A, b: B, stores_in_temp: IN_TEMP }, true);
    let handled = F::run(&mut machine);
    pass_on(machine, handled, fuel)
}

#[inline(never)]
pub(super) fn apart<F: Body>(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, fuel: usize) -> Exit {
    let mut machine = Machine::new(vm, fp, pc, Shape::ANY, false);
    let handled = F::run(&mut machine);
    pass_on(machine, handled, fuel)
}

/// Ways to make a twin's handler from a body.
pub(super) mod make {
    use super::*;

    pub fn apart<F: Body>(_: &Instruction, _: F) -> Handler {
        super::apart::<F>
    }

    #[inline(always)]
    pub fn hot<F: Body>(_: &Instruction, _: F) -> Handler {
        super::hot::<F, ANY, ANY, false>
    }

    /// Hot, and apart from the rest for a result that goes to a temporary.
    pub fn by_result<F: Body>(twin: &Instruction, _: F) -> Handler {
        with_result::<F, ANY, ANY>(twin)
    }

    /// Hot, for each kind of `a`.
    pub fn by_a<F: Body>(twin: &Instruction, _: F) -> Handler {
        match twin.a.flags() {
            0 => super::hot::<F, 0, ANY, false>,
            Src::CONSUMED => super::hot::<F, { Src::CONSUMED }, ANY, false>,
            _ => super::hot::<F, { Src::CONSTANT }, ANY, false>,
        }
    }

    /// Hot, for each kind of `a` in a register, and of result.
    pub fn by_a_and_result<F: Body>(twin: &Instruction, _: F) -> Handler {
        match twin.a.flags() {
            0 => with_result::<F, 0, ANY>(twin),
            Src::CONSUMED => with_result::<F, { Src::CONSUMED }, ANY>(twin),
            _ => super::hot::<F, ANY, ANY, false>,
        }
    }

    /// Hot, for each kind of `a` in a register, and of `b`.
    pub fn by_operands<F: Body>(twin: &Instruction, _: F) -> Handler {
        match twin.a.flags() {
            0 => with_b::<F, 0>(twin),
            Src::CONSUMED => with_b::<F, { Src::CONSUMED }>(twin),
            _ => super::hot::<F, ANY, ANY, false>,
        }
    }

    fn with_b<F: Body, const A: u32>(twin: &Instruction) -> Handler {
        match twin.b.flags() {
            0 => super::hot::<F, A, 0, false>,
            Src::CONSUMED => super::hot::<F, A, { Src::CONSUMED }, false>,
            _ => super::hot::<F, A, { Src::CONSTANT }, false>,
        }
    }

    fn with_result<F: Body, const A: u32, const B: u32>(twin: &Instruction) -> Handler {
        if twin.store == Store::Temp { super::hot::<F, A, B, true> } else { super::hot::<F, A, B, false> }
    }
}

/// The handler of a twin that has not run yet.
pub(crate) fn unseen(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, _: usize) -> Exit {
    if Machine::new(vm, fp, pc, Shape::ANY, false).save().specialize() { Exit(pc) } else { Exit::MISSED }
}
