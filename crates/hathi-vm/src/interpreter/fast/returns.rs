//! Returning from a call.

use std::mem::ManuallyDrop;

use hathi_bytecode::TypeMask;
use hathi_heap::{Object, Tag, Value};

use super::{Exit, Flow, Handled, Machine, lend};
use crate::TypeCheck;
use crate::frame::{Extras, Frame, FrameFlags, HEADER_BYTES, VALUE_BYTES};
use crate::type_check::Tags;

/// Completes the instruction of the frame that has been returned to, once destructors have run.
#[cold]
#[inline(never)]
fn complete_in_vm(vm: *mut crate::Vm, fp: *mut Frame, value: Value) {
    // SAFETY: the handler has the VM to itself.
    let vm = unsafe { &mut *vm };
    vm.stack.current = fp;
    vm.outcome = vm.complete_call(value);
}

impl Machine {
    /// The operand, if it has one of the tags `c` or surely fits the type that `data` may point at.
    #[inline(always)]
    fn returned(&self) -> Option<Value> {
        let (src, tags) = (self.a(), Tags::from_bits(self.op().c));
        let value = self.raw(src);
        if tags.contains(value.tag()) {
            return Some(self.own(src, value));
        }
        let value = self.defined(src)?;
        if tags.contains(value.tag()) {
            return Some(self.own(src, value));
        }
        if let Some(int) = value.as_int() {
            return tags.contains(Tag::Float).then(|| Value::float(int as f64));
        }
        let check = self.site::<TypeCheck>();
        let class = value.as_object()?.class_id();
        let called = self
            .frame()
            .this()
            .map(Object::class_id)
            .or(self.frame().static_class().and_then(|class| Some(class.members.get()?.id)));
        (check.surely_fits(&value) || check.ty.mask.contains(TypeMask::STATIC) && called == Some(class))
            .then(|| self.own(src, value))
    }

    #[inline(always)]
    pub(super) fn check_return(&mut self) -> Handled {
        self.returned().and_then(|value| self.finish(value, false))
    }

    /// Returns `a`, checked as by [`Machine::returned`], from a frame with that many locals; `jump` says so too.
    #[inline(always)]
    pub(super) fn leave(&mut self, locals: usize) -> Handled {
        let (src, flags) = (self.a(), self.frame().flags);
        if flags.intersects(FrameFlags::EXTRAS | FrameFlags::GENERATOR) {
            return self.aside(Machine::leave_with_extras);
        }
        let value = self.raw(src);
        if !Tags::from_bits(self.op().c).contains(value.tag()) {
            let is_admitted =
                value.as_object().is_some_and(|object| self.site::<TypeCheck>().surely_admits(object.class_id()));
            if !is_admitted {
                return self.aside(|machine| {
                    let (payload, tag) = machine.returned()?.into_raw();
                    Some(Flow::Return(payload, tag))
                });
            }
        }
        let value = self.own(src, value);
        let hand_over = |value: Value| {
            let (payload, tag) = value.into_raw();
            Some(Flow::Return(payload, tag))
        };
        // SAFETY: these are the frame's locals and its header, and each is checked before it is dropped.
        unsafe {
            for local in 0..locals {
                let register = self.fp.byte_add(HEADER_BYTES).cast::<Value>().add(local);
                if (*register).is_counted() {
                    if !(*register).drops_cheaply() {
                        return hand_over(value);
                    }
                    (*register).take().drop_cheaply();
                }
            }
            let this = lend(self.frame().this_value());
            if flags.intersects(FrameFlags::CONSTRUCTOR | FrameFlags::CLOSURE | FrameFlags::ENTRY) {
                return self.leave_unusually(value);
            }
            if !this.drops_cheaply() {
                return hand_over(value);
            }
            ManuallyDrop::into_inner(this).drop_cheaply();
        }
        self.return_to_caller(value, false)
    }

    /// Ends a constructor, a closure or a callback, whose locals are gone.
    #[inline(always)]
    fn leave_unusually(&mut self, value: Value) -> Handled {
        let (frame, flags) = (self.frame(), self.frame().flags);
        let this = lend(frame.this_value());
        let closure = frame.closure().map_or(lend(&Value::UNDEF), |closure| lend(&closure.as_value()));
        let (result, other) =
            if flags.contains(FrameFlags::CONSTRUCTOR) { (this, lend(&value)) } else { (lend(&value), this) };
        let (payload, tag) = value.into_raw();
        if !other.drops_cheaply()
            || !closure.drops_cheaply()
            || closure.is_counted() && closure.payload() == other.payload()
        {
            return Some(Flow::Return(payload, tag));
        }
        // SAFETY: both have just been checked, and are not the same cell.
        unsafe {
            ManuallyDrop::into_inner(other).drop_cheaply();
            ManuallyDrop::into_inner(closure).drop_cheaply();
        }
        let result = ManuallyDrop::into_inner(result);
        if flags.contains(FrameFlags::ENTRY) {
            self.return_to_native(result)
        } else {
            self.return_to_caller(result, false)
        }
    }

    #[inline(always)]
    fn return_to_native(&mut self, value: Value) -> Handled {
        self.vm().stack.leave_popped(self.fp);
        // The last result has been taken, so there is nothing to drop.
        std::mem::forget(std::mem::replace(&mut self.vm().returned, value));
        Some(Flow::Exit(Exit::RETURNED))
    }

    #[inline(always)]
    fn return_to_caller(&mut self, value: Value, is_safepoint: bool) -> Handled {
        self.fp = self.fp.wrapping_byte_sub(self.frame().back as usize);
        self.move_to(self.frame().pc);
        if is_safepoint && hathi_heap::attention() {
            complete_in_vm(self.vm, self.fp, value);
            return Some(Flow::Exit(Exit::LEFT));
        }
        self.finish(value, false)
    }

    /// Returns from a frame whose only extras are arguments and variables.
    #[inline(always)]
    fn leave_with_extras(&mut self) -> Handled {
        let is_plain = |extras: &&Extras| extras.guard.is_none() && extras.script.is_none();
        self.frame().extras().filter(|_| !self.frame().flags.contains(FrameFlags::GENERATOR)).filter(is_plain)?;
        let (value, locals) = (self.returned()?, self.op().jump as usize);
        (0..locals).for_each(|local| drop(self.register(HEADER_BYTES + local * VALUE_BYTES).take()));
        drop(self.frame().take_extras());
        self.pop_and_return(value, 0, true)
    }

    /// Releases the current frame's first registers and its header, and completes the caller's instruction.
    #[inline(always)]
    pub(super) fn pop_and_return(&mut self, mut value: Value, registers: usize, mut is_safepoint: bool) -> Handled {
        for register in 0..registers {
            is_safepoint |=
                ManuallyDrop::into_inner(lend(self.register(HEADER_BYTES + register * VALUE_BYTES))).release();
        }
        let flags = self.frame().flags;
        let mut this = ManuallyDrop::into_inner(lend(self.frame().this_value()));
        if flags.contains(FrameFlags::CONSTRUCTOR) {
            std::mem::swap(&mut this, &mut value);
        }
        is_safepoint |= this.release();
        if let Some(closure) = self.frame().closure() {
            is_safepoint |= ManuallyDrop::into_inner(lend(&closure.as_value())).release();
        }
        if flags.contains(FrameFlags::ENTRY) {
            self.return_to_native(value)
        } else {
            self.return_to_caller(value, is_safepoint)
        }
    }
}
