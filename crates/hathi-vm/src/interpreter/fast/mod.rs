//! The interpreter's loop, and what its handlers share.
//!
//! A handler first checks, changing nothing that a program could see, and gives `None` if the case is not its
//! own; the general executor then runs the instruction. Past its checks it cannot go back.
//!
//! The frame's and the instruction's addresses stay in machine registers. They are written to the VM before
//! anything that may look at them, and read back after anything that may push a frame.
#![allow(unsafe_code)]

mod arithmetic;
mod arrays;
mod calls;
mod intrinsics;
mod loops;
mod moves;
mod objects;
mod paths;
mod strings;

use std::mem::ManuallyDrop;

use hathi_bytecode::Fetch;
use hathi_heap::{Tag, Value};
use hathi_ops::BinaryOp;

pub(crate) use calls::enter_plainly;

use super::Next;
use super::instruction::{Branch, Instruction, Src, Store};
use crate::frame::Frame;
use crate::{Result, Vm};

/// An uncounted copy of a value that a register, a constant or a container keeps alive.
pub(super) type Lent = ManuallyDrop<Value>;

#[inline(always)]
pub(super) fn lend(value: &Value) -> Lent {
    // SAFETY: the copy is never dropped.
    ManuallyDrop::new(unsafe { Value::from_raw(value.payload(), value.tag()) })
}

/// The value, or its content if it is a reference.
#[inline(always)]
fn through_reference(value: Lent) -> Lent {
    let Some(reference) = value.as_reference() else { return value };
    std::hint::cold_path();
    // SAFETY: handlers are done with a lent value before they write anything.
    lend(&*unsafe { reference.peek() })
}

/// What the loop does after a handler.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Go,
    /// Take the current frame and its instruction from the VM.
    Load,
    /// The VM has the current frame and instruction, and in `outcome` how to go on.
    Leave,
}

/// `None` leaves the instruction to the general executor.
type Handled = Option<Flow>;

#[derive(Clone, Copy)]
pub(super) struct Machine {
    vm: *mut Vm,
    fp: *mut Frame,
    pc: *mut Instruction,
}

/// Declares each kind of twin with its handler. Those under `called` are functions of their own, so that the
/// loop stays small.
macro_rules! kinds {
    (inlined { $($kind:ident => |$m:ident| $handler:expr,)* } called { $($far_kind:ident => |$far_m:ident| $far_handler:expr,)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub(crate) enum Kind { $($kind,)* $($far_kind,)* }

        impl Machine {
            #[inline(always)]
            fn dispatch(&mut self) -> Handled {
                match self.op().kind {
                    $(Kind::$kind => {
                        #[cfg_attr(not(debug_assertions), inline(always))]
                        fn handle($m: &mut Machine) -> Handled { $handler }
                        handle(self)
                    })*
                    $(Kind::$far_kind => {
                        self.aside(|$far_m| $far_handler)
                    })*
                }
            }
        }
    };
}

kinds! {
    inlined {
        General => |_m| None,
        Constant => |m| m.constant(),
        Shared => |m| m.shared(),
        Copy => |m| m.copy(),
        Move => |m| m.move_temp(),
        Free => |m| m.free(),
        Jump => |m| m.jump(),
        Truth => |m| m.truth::<true>(),
        Falsity => |m| m.truth::<false>(),
        HasTag => |m| m.has_tag(),
        Coalesce => |m| m.coalesce(),

        Add => |m| m.arithmetic(BinaryOp::Add),
        Sub => |m| m.arithmetic(BinaryOp::Sub),
        Mul => |m| m.arithmetic(BinaryOp::Mul),
        Div => |m| m.arithmetic(BinaryOp::Div),
        Mod => |m| m.arithmetic(BinaryOp::Mod),
        BitAnd => |m| m.arithmetic(BinaryOp::BitAnd),
        BitOr => |m| m.arithmetic(BinaryOp::BitOr),
        BitXor => |m| m.arithmetic(BinaryOp::BitXor),
        Shl => |m| m.arithmetic(BinaryOp::Shl),
        Shr => |m| m.arithmetic(BinaryOp::Shr),
        AddInt => |m| m.add_int(),
        Increment => |m| m.increment(),
        IncrementAndLoop => |m| m.increment_and_loop(),
        Less => |m| m.order::<false>(),
        LessOrEqual => |m| m.order::<true>(),
        JumpIfInRange => |m| m.jump_if_in_range(),
        Identical => |m| m.identical::<true>(),
        NotIdentical => |m| m.identical::<false>(),
        Spaceship => |m| m.spaceship(),

        Element => |m| m.list_element(),
        Field => |m| m.field(Fetch::Read),
        QuietField => |m| m.field(Fetch::Quiet),
        IssetField => |m| m.field(Fetch::Isset),
        IterStart => |m| m.start_loop(),
        IterNext => |m| m.next_in_array(),

        Property => |m| m.property(Fetch::Read),
        QuietProperty => |m| m.property(Fetch::Quiet),
        SetProperty => |m| m.set_property(),
        Static => |m| m.static_property(),
        InstanceOf => |m| m.instance_of(),

        InitFunction => |m| m.init_function(),
        InitMethod => |m| m.init_method(),
        InitForwarding => |m| m.init_forwarding(),
        InitNew => |m| m.init_new(),
        InitClosure => |m| m.init_closure(),
        LocalArgument => |m| m.local_argument(),
        PropertyArgument => |m| m.by_value().and_then(|()| m.property(Fetch::Read)),
        ElementArgument => |m| m.by_value().and_then(|()| m.list_element()),
        FieldArgument => |m| m.by_value().and_then(|()| m.field(Fetch::Read)),
        Call => |m| m.call(),
        Return => |m| m.leave(),
        CheckReturn => |m| m.check_return(),
        Count => |m| m.count(),
        Length => |m| m.length(),
    }
    called {
        Unseen => |m| m.specialize(),
        Equal => |m| m.equal::<true>(),
        NotEqual => |m| m.equal::<false>(),
        Cast => |m| m.cast(),
        Concat => |m| m.concat(),
        Append => |m| m.append(),
        Join => |m| m.join(),
        QuietElement => |m| m.element(Fetch::Quiet),
        IssetElement => |m| m.element(Fetch::Isset),
        SetElement => |m| m.set_element(),
        Push => |m| m.push(),
        Switch => |m| m.switch(),
        EmptyElement => |m| m.element(Fetch::Empty),
        NewList => |m| m.new_list(),
        NewRecord => |m| m.new_record(),
        IssetProperty => |m| m.property(Fetch::Isset),
        EmptyProperty => |m| m.property(Fetch::Empty),
        PropertyElement => |m| m.property_element(),
        NamedProperty => |m| m.named_property(),
        LateConstant => |m| m.late_constant(),
        AssignPath => |m| m.assign_path(),
        UpdatePath => |m| m.update_path(),
        IncrementPath => |m| m.increment_path(),
        UnsetPath => |m| m.unset_path(),
        ReferencePath => |m| m.reference_path(),
        PathArgument => |m| m.path_argument(),
        Bind => |m| m.bind(),
        BindStatic => |m| m.bind_static(),
        InitLate => |m| m.init_late(),
        InitNewOf => |m| m.init_new_of(),
        CallPure => |m| m.call_pure(),
        CallPureDirectly => |m| m.call_pure_directly(),
        Yield => |m| m.yield_value(),
    }
}

impl Vm {
    /// Runs the current frame for as long as there are fast paths, and one general instruction.
    #[inline(always)]
    pub(super) fn interpret(&mut self) -> Result<Next> {
        let mut machine = Machine { vm: self, fp: self.stack.current, pc: self.stack.frame().pc };
        loop {
            match machine.dispatch() {
                Some(Flow::Go) => {}
                Some(Flow::Load) => machine.load(),
                Some(Flow::Leave) => return std::mem::replace(&mut machine.vm().outcome, Ok(Next::Resume)),
                None => return machine.save().step(),
            }
        }
    }
}

/// One copy of [`Machine::finish_releasing`] for all handlers.
#[inline(never)]
fn finish_releasing(
    vm: *mut Vm,
    fp: *mut Frame,
    pc: *mut Instruction,
    payload: u64,
    tag: Tag,
) -> (*mut Instruction, Handled) {
    let mut machine = Machine { vm, fp, pc };
    // SAFETY: the parts are an owned value's, passed apart so that they stay in machine registers.
    let handled = machine.finish_releasing(unsafe { Value::from_raw(payload, tag) });
    (machine.pc, handled)
}

impl Machine {
    /// Runs a handler outside the loop, which keeps the loop small and its machine in registers. To change
    /// frames, the handler has to go by way of the VM.
    #[inline(always)]
    fn aside(&mut self, handler: impl FnOnce(&mut Machine) -> Handled) -> Handled {
        let (pc, handled) = self.apart(move |machine| {
            let handled = handler(machine);
            (machine.pc, handled)
        });
        self.pc = pc;
        handled
    }

    /// Runs something outside the loop, on a copy of the machine.
    #[inline(always)]
    fn apart<T>(&self, run: impl FnOnce(&mut Machine) -> T) -> T {
        #[inline(never)]
        fn call<T>(vm: *mut Vm, fp: *mut Frame, pc: *mut Instruction, run: impl FnOnce(&mut Machine) -> T) -> T {
            run(&mut Machine { vm, fp, pc })
        }
        call(self.vm, self.fp, self.pc, run)
    }

    /// Leaves the loop, which has been saved.
    #[inline(always)]
    fn leave_with(&self, outcome: Result<Next>) -> Handled {
        // The old outcome has been taken, so there is nothing to drop.
        std::mem::forget(std::mem::replace(&mut self.vm().outcome, outcome));
        Some(Flow::Leave)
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
        self.pc = self.frame().pc;
    }

    fn specialize(&mut self) -> Handled {
        self.save().specialize().then_some(Flow::Go)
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
        lend(unsafe { &*base.byte_add(src.offset()) })
    }

    /// An operand that is known not to be a constant, as it is stored.
    #[inline(always)]
    fn raw_register(&self, src: Src) -> Lent {
        lend(self.register(src.offset()))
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
        src.is_consumed() && ManuallyDrop::into_inner(self.raw_register(src)).release()
    }

    /// Moves to the last instruction that this one stands for.
    #[inline(always)]
    fn skip_fused(&mut self) {
        self.pc = self.pc.wrapping_add(self.op().fused.into());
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
            return self.apart(move |machine| {
                let label = machine.save().stack.frame().function().prepared().label_of(next);
                machine.leave_with(Ok(Next::Jump(label)))
            });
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
        if store == Store::Temp || store == Store::Local && !self.register(dst).is_counted() {
            self.define(dst, result);
            return self.advance(is_safepoint);
        }
        if store == Store::Discard && !result.is_counted() {
            return self.advance(is_safepoint);
        }
        let (payload, tag) = result.into_raw();
        let (pc, handled) = finish_releasing(self.vm, self.fp, self.pc, payload, tag);
        self.pc = pc;
        handled
    }

    /// Stores a result that displaces something counted, or drops one that is counted.
    #[inline(always)]
    fn finish_releasing(&mut self, result: Value) -> Handled {
        let dst = self.op().dst as usize;
        drop(match self.op().store {
            Store::Discard => result,
            _ if self.register(dst).tag() == Tag::Ref => return self.finish_in_reference(result),
            _ => std::mem::replace(self.register(dst), result),
        });
        self.advance(true)
    }

    #[inline(always)]
    fn finish_in_reference(&mut self, result: Value) -> Handled {
        let reference = self.register(self.op().dst as usize).as_reference()?;
        if reference.is_typed() {
            return self.leave_with(self.save().assign(&reference.clone(), result).map(|()| Next::Advance));
        }
        reference.set(result);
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
        let release = |machine: &Machine| operands.iter().fold(false, |released, &src| machine.release(src) | released);
        if matches!(mode, Fetch::Isset | Fetch::Empty) {
            let answer = if mode == Fetch::Isset { value.is_set() } else { !hathi_ops::to_bool(&value) };
            return self.answer(answer, release(self));
        }
        let value = Value::clone(&value);
        self.finish(value, release(self))
    }
}
