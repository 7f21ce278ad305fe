//! The fast paths, and what their handlers share.
//!
//! A handler first checks, changing nothing that a program could see, and gives `None` if the case is not its
//! own; the general executor then runs the instruction. Past its checks it cannot go back.
//!
//! The frame's and the instruction's addresses stay in machine registers. They are written to the VM before
//! anything that may look at them, and read back after anything that may push a frame.
#![allow(unsafe_code)]

mod accessors;
mod arithmetic;
mod arrays;
mod callees;
mod calls;
mod dispatch;
mod entering;
mod intrinsics;
mod kinds;
mod lookups;
mod loops;
mod moves;
mod objects;
mod paths;
mod returns;
mod strings;

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Tag, Value};

pub(super) use accessors::Accessor;
pub use arithmetic::equal_plainly;
pub use arrays::{lookup, plain_key};
pub use callees::MethodSite;
pub(super) use callees::plain_method;
use dispatch::{ANY, Body, Shape};
pub(crate) use dispatch::{Exit, Handler, unseen};
pub(crate) use entering::{enter_exactly, enter_plainly, enter_with_surplus, unpack_arguments};
pub use entering::{gather_surplus, spreads_plainly};
pub(super) use intrinsics::PureCall;
pub(crate) use kinds::Kind;
pub use moves::cast_plainly;
pub use objects::PropertySite;
pub use strings::{append_to, join, set_byte_in, text_of};

use super::Next;
use super::instruction::{Branch, Instruction, Src, Store};
use crate::frame::Frame;
use crate::{Result, Vm};

/// An uncounted copy of a value that a register, a constant or a container keeps alive.
pub(super) type Lent = ManuallyDrop<Value>;

#[inline(always)]
pub(crate) fn lend(value: &Value) -> Lent {
    // SAFETY: the copy is never dropped.
    ManuallyDrop::new(unsafe { Value::from_raw(value.payload(), value.tag()) })
}

/// Lends a register's value. Its tag was stored as one byte, and a wider load would have to wait for that store.
///
/// # Safety
/// The register is live.
#[inline(always)]
unsafe fn load(register: *const Value) -> Lent {
    // SAFETY: the function's contract; the tag follows the payload, and the copy is never dropped.
    unsafe {
        let tag = register.cast::<Tag>().add(size_of::<u64>()).read_volatile();
        std::hint::assert_unchecked(tag as u8 <= Tag::Ref as u8);
        ManuallyDrop::new(Value::from_raw((*register).payload(), tag))
    }
}

/// Stores the result through the reference in its register. Says why to stop, if a typed property holds that.
#[inline(never)]
fn assign_reference(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, result: Value) -> Option<Exit> {
    let machine = Machine::new(vm, fp, pc, Shape::ANY, false);
    let reference = machine.register(machine.op().dst as usize).as_reference()?;
    if !reference.is_typed() {
        reference.set(result);
        return None;
    }
    machine.leave_with(machine.save().assign(&reference.clone(), result).map(|()| Next::Advance));
    Some(Exit::LEFT)
}

/// The value, or its content if it is a reference.
#[inline(always)]
fn through_reference(value: Lent) -> Lent {
    let Some(reference) = value.as_reference() else { return value };
    std::hint::cold_path();
    // SAFETY: handlers are done with a lent value before they write anything.
    lend(&*unsafe { reference.peek() })
}

/// What happens after a handler.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Go,
    /// Another handler takes the instruction over.
    Aside(Handler),
    /// The result, in parts, has yet to be stored by [`Machine::displace`].
    Displace(u64, Tag),
    /// The result, in parts, has yet to be returned by [`Machine::pop_and_return`].
    Return(u64, Tag),
    /// The heap wants attention before this instruction runs.
    Attend(*mut Instruction),
    Exit(Exit),
}

/// `None` leaves the instruction to the general executor.
type Handled = Option<Flow>;

#[derive(Clone, Copy)]
pub(super) struct Machine {
    vm: *mut Vm,
    fp: *mut Frame,
    pc: *mut Instruction,
    /// These three are constants in each handler, so tests of them cost nothing.
    shape: Shape,
    is_hot: bool,
    /// The operands are known to drop cheaply.
    frees_nothing: bool,
}

/// [`Machine::aside`] for a method that takes a mode of fetching.
macro_rules! aside_in_mode {
    ($machine:ident.$method:ident($mode:ident)) => {
        match $mode {
            Fetch::Read | Fetch::List => $machine.aside(|machine| machine.$method(Fetch::Read)),
            Fetch::Quiet => $machine.aside(|machine| machine.$method(Fetch::Quiet)),
            Fetch::Isset => $machine.aside(|machine| machine.$method(Fetch::Isset)),
            Fetch::Empty => $machine.aside(|machine| machine.$method(Fetch::Empty)),
        }
    };
}

use aside_in_mode;

impl Machine {
    #[inline(always)]
    fn new(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, shape: Shape, is_hot: bool) -> Machine {
        Machine { vm, fp, pc, shape, is_hot, frees_nothing: false }
    }

    /// Leaves the instruction to a body that runs apart.
    #[inline(always)]
    fn aside<F: Fn(&mut Machine) -> Handled + Copy>(&mut self, _: F) -> Handled {
        self.aside_to::<F>()
    }

    #[inline(always)]
    fn aside_to<F: Body>(&mut self) -> Handled {
        std::hint::cold_path();
        Some(Flow::Aside(dispatch::apart::<F>))
    }

    /// Runs a body that releases no operand but `a`: in place, with no call in it, unless that frees something.
    #[inline(always)]
    fn sparing<F: Body>(&mut self, _: F) -> Handled {
        if !self.drops_cheaply(self.a()) {
            std::hint::cold_path();
            return self.aside_to::<F>();
        }
        self.frees_nothing = true;
        F::run(self)
    }

    #[inline(always)]
    fn drops_cheaply(&self, src: Src) -> bool {
        !src.is_consumed() || self.raw_register(src).drops_cheaply()
    }

    #[inline(always)]
    fn a(&self) -> Src {
        if self.shape.a == ANY { self.op().a } else { self.op().a.with_flags(self.shape.a) }
    }

    #[inline(always)]
    fn b(&self) -> Src {
        if self.shape.b == ANY { self.op().b } else { self.op().b.with_flags(self.shape.b) }
    }

    /// Moves to an instruction that the handler's shape says nothing about.
    #[inline(always)]
    fn move_to(&mut self, pc: *mut Instruction) {
        (self.pc, self.shape) = (pc, Shape::ANY);
    }

    /// Leaves the loop, which has been saved.
    #[inline(always)]
    fn leave_with(&self, outcome: Result<Next>) -> Handled {
        // The old outcome has been taken, so there is nothing to drop.
        std::mem::forget(std::mem::replace(&mut self.vm().outcome, outcome));
        Some(Flow::Exit(Exit::LEFT))
    }

    #[inline(always)]
    fn op<'a>(&self) -> &'a Instruction {
        // SAFETY: the running frame keeps its function's twins alive.
        unsafe { &*self.pc }
    }

    /// The twin, to update its caches.
    #[inline(always)]
    fn op_mut<'a>(&mut self) -> &'a mut Instruction {
        // SAFETY: as for `op`; the twins are in `UnsafeCell`s.
        unsafe { &mut *self.pc }
    }

    #[inline(always)]
    fn vm<'a>(&self) -> &'a mut Vm {
        // SAFETY: the loop has the VM to itself.
        unsafe { &mut *self.vm }
    }

    #[inline(always)]
    fn frame<'a>(&self) -> &'a mut Frame {
        // SAFETY: the address is taken again whenever the stack may have moved.
        unsafe { &mut *self.fp }
    }

    /// What the twin's `data` points at.
    #[inline(always)]
    fn site<'a, T>(&self) -> &'a T {
        // SAFETY: each kind's handler asks for the type that its twins are made with.
        unsafe { &*self.op().data.pointer() }
    }

    /// What the twin's `cache` points at.
    #[inline(always)]
    fn cached<'a, T>(&self) -> &'a T {
        // SAFETY: as for `site`.
        unsafe { &*self.op().cache.pointer() }
    }

    /// Tells the VM where the loop is.
    #[inline(always)]
    fn save<'a>(&self) -> &'a mut Vm {
        self.frame().pc = self.pc;
        self.vm().stack.current = self.fp;
        self.vm()
    }

    /// Takes the current frame and its instruction from the VM.
    #[inline(always)]
    fn load(&mut self) {
        self.fp = self.vm().stack.current;
        self.move_to(self.frame().pc);
    }

    #[inline(always)]
    fn register<'a>(&self, offset: usize) -> &'a mut Value {
        // SAFETY: twins name registers of their own frame, and read only live ones.
        unsafe { &mut *self.fp.byte_add(offset).cast() }
    }

    /// Fills a register without looking at what it held.
    #[inline(always)]
    fn define(&self, offset: usize, value: Value) {
        // SAFETY: twins name registers of their own frame.
        unsafe { self.fp.byte_add(offset).cast::<Value>().write(value) }
    }

    /// The operand as it is stored: it may be undefined, or a reference.
    #[inline(always)]
    fn raw(&self, src: Src) -> Lent {
        let base = std::hint::select_unpredictable(src.is_constant(), self.pc.cast::<Value>(), self.fp.cast());
        // SAFETY: an operand is a live register, or one of the constants after the twins.
        unsafe { load(base.byte_add(src.offset())) }
    }

    /// An operand that is known not to be a constant, as it is stored.
    #[inline(always)]
    fn raw_register(&self, src: Src) -> Lent {
        // SAFETY: an operand is a live register.
        unsafe { load(self.register(src.offset())) }
    }

    /// The operand's value, which may be undefined.
    #[inline(always)]
    fn peek(&self, src: Src) -> Lent {
        through_reference(self.raw(src))
    }

    /// The operand's value, unless it is undefined or a reference in a temporary.
    #[inline(always)]
    fn defined(&self, src: Src) -> Option<Lent> {
        let value = self.raw(src);
        match value.tag() {
            Tag::Undef | Tag::Uninit => None,
            Tag::Ref => (!src.is_consumed()).then(|| through_reference(value)),
            _ => Some(value),
        }
    }

    /// Takes over what [`Machine::defined`] lent.
    #[inline(always)]
    fn own(&self, src: Src, value: Lent) -> Value {
        if value.is_counted() && !src.is_consumed() { Value::clone(&value) } else { ManuallyDrop::into_inner(value) }
    }

    /// Consumes the operand if it is a temporary, and says whether the heap may want attention.
    #[inline(always)]
    fn release(&self, src: Src) -> bool {
        if !src.is_consumed() {
            return false;
        }
        let value = ManuallyDrop::into_inner(self.raw_register(src));
        if !self.frees_nothing {
            return value.release();
        }
        // SAFETY: `sparing` has checked.
        unsafe { value.drop_cheaply() };
        false
    }

    #[inline(always)]
    fn release_all(&self, operands: &[Src]) -> bool {
        let mut released = false;
        for &src in operands {
            released |= self.release(src);
        }
        released
    }

    /// Moves to the last instruction that this one stands for.
    #[inline(always)]
    fn skip_fused(&mut self) {
        self.move_to(self.pc.wrapping_add(self.op().fused.into()));
    }

    #[inline(always)]
    fn next(&mut self) -> Handled {
        self.pc = self.pc.wrapping_add(1);
        Some(Flow::Go)
    }

    #[inline(always)]
    fn jump(&mut self) -> Handled {
        self.pc = self.pc.wrapping_byte_offset(self.op().jump as isize);
        Some(Flow::Go)
    }

    /// Goes to `next`, by way of the VM if the heap wants attention.
    #[inline(always)]
    fn go(&mut self, next: *mut Instruction, is_safepoint: bool) -> Handled {
        if is_safepoint && hathi_heap::attention() {
            std::hint::cold_path();
            return Some(Flow::Attend(next));
        }
        self.pc = next;
        Some(Flow::Go)
    }

    /// Goes to the next instruction; `is_safepoint` if this one may have freed or allocated.
    #[inline(always)]
    fn advance(&mut self, is_safepoint: bool) -> Handled {
        self.go(self.pc.wrapping_add(1), is_safepoint)
    }

    /// Stores the result and advances.
    #[inline(always)]
    fn finish(&mut self, result: Value, is_safepoint: bool) -> Handled {
        let (store, dst) = (self.op().store, self.op().dst as usize);
        if self.shape.stores_in_temp
            || store == Store::Temp
            || store == Store::Local && !self.register(dst).is_counted()
        {
            self.define(dst, result);
            return self.advance(is_safepoint);
        }
        if store == Store::Discard && !result.is_counted() {
            return self.advance(is_safepoint);
        }
        if !self.is_hot {
            return self.displace(result);
        }
        let (payload, tag) = result.into_raw();
        Some(Flow::Displace(payload, tag))
    }

    /// Stores a result over something counted, or drops one that is counted.
    #[inline(always)]
    fn displace(&mut self, result: Value) -> Handled {
        let dst = self.op().dst as usize;
        let old = match self.op().store {
            Store::Discard => result,
            _ if self.register(dst).tag() == Tag::Ref => {
                return assign_reference(self.vm, self.fp, self.pc, result)
                    .map_or_else(|| self.advance(true), |exit| Some(Flow::Exit(exit)));
            }
            _ => std::mem::replace(self.register(dst), result),
        };
        old.release();
        self.advance(true)
    }

    /// Branches on the answer, or stores it.
    #[inline(always)]
    fn answer(&mut self, answer: bool, is_safepoint: bool) -> Handled {
        let op = self.op();
        if op.branch as u8 == u8::from(answer) {
            self.go(self.pc.wrapping_byte_offset(op.jump as isize), is_safepoint)
        } else if op.branch != Branch::Store {
            // A branch on `fused` lets the processor run ahead; adding it would make it wait for the load.
            if op.fused == 0 {
                self.advance(is_safepoint)
            } else {
                self.go(self.pc.wrapping_add(1 + usize::from(op.fused)), is_safepoint)
            }
        } else {
            self.skip_fused();
            self.finish(answer.into(), is_safepoint)
        }
    }

    /// Ends a fetch that found this, or nothing, and consumes its operands.
    #[inline(always)]
    fn fetched(&mut self, found: Option<Lent>, mode: Fetch, operands: &[Src]) -> Handled {
        let value = match found.map(through_reference) {
            Some(value) => value,
            None if !matches!(mode, Fetch::Read | Fetch::List) => lend(&Value::NULL),
            None => return None,
        };

        if matches!(mode, Fetch::Isset | Fetch::Empty) {
            let answer = if mode == Fetch::Isset { value.is_set() } else { !hathi_ops::to_bool(&value) };
            return self.answer(answer, self.release_all(operands));
        }
        let value = Value::clone(&value);
        self.finish(value, self.release_all(operands))
    }
}
