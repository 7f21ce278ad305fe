//! Copying values, and testing one.

use std::mem::ManuallyDrop;

use hathi_bytecode::{Cast, SwitchTable};
use hathi_heap::{Array, Str, Tag, Value, View};

use super::{Flow, Handled, Machine, lend};
use crate::type_check::Tags;

/// The cast, if it takes no PHP code and gives no warning.
#[inline(always)]
pub fn cast_plainly(to: Cast, value: &Value) -> Option<Value> {
    Some(match (to, value.view()) {
        (Cast::String, View::Str(_))
        | (Cast::Int, View::Int(_))
        | (Cast::Float, View::Float(_))
        | (Cast::Array, View::Array(_)) => value.clone(),
        (Cast::String, View::Int(int)) => Str::from_int(int).into(),
        (Cast::String, View::Null | View::Bool(false)) => Str::empty().into(),
        (Cast::Int, View::Float(float)) if hathi_ops::float_fits_int(float) => hathi_ops::float_to_int(float).into(),
        (Cast::Int, View::Str(string)) => hathi_ops::str_to_int(string).into(),
        (Cast::Int, View::Bool(bool)) => i64::from(bool).into(),
        (Cast::Int, View::Null) => 0.into(),
        (Cast::Float, View::Int(int)) => (int as f64).into(),
        (Cast::Float, View::Str(string)) => hathi_ops::str_to_float(string).into(),
        (Cast::Int, View::Resource(resource)) => resource.id().into(),
        (Cast::String, View::Bool(true)) => Str::byte(b'1').into(),
        (Cast::Array, View::Null) => Array::new().into(),
        (Cast::Array, View::Int(_) | View::Str(_) | View::Bool(_)) => Array::list(1, |_| value.clone()).into(),
        _ => return None,
    })
}

impl Machine {
    /// `a` is a constant that is not counted.
    #[inline(always)]
    pub(super) fn constant(&mut self) -> Handled {
        // SAFETY: the constants follow the twins.
        let value = lend(unsafe { &*self.pc.byte_add(self.a().offset()).cast() });
        self.finish(ManuallyDrop::into_inner(value), false)
    }

    /// `data` points at the value of a named constant.
    #[inline(always)]
    pub(super) fn shared(&mut self) -> Handled {
        self.finish(self.site::<Value>().clone(), false)
    }

    /// `a` is not consumed.
    #[inline(always)]
    pub(super) fn copy(&mut self) -> Handled {
        let value = self.peek(self.a());
        if value.is_undef() { None } else { self.finish(Value::clone(&value), false) }
    }

    /// `a` is consumed.
    #[inline(always)]
    pub(super) fn move_temp(&mut self) -> Handled {
        let value = self.raw_register(self.a());
        if value.tag() == Tag::Ref { None } else { self.finish(ManuallyDrop::into_inner(value), false) }
    }

    /// `a` is consumed.
    #[inline(always)]
    pub(super) fn free(&mut self) -> Handled {
        self.advance(self.release(self.a()))
    }

    /// Tests whether `(bool) a == WANTED`.
    #[inline(always)]
    pub(super) fn truth<const WANTED: bool>(&mut self) -> Handled {
        let src = self.a();
        let value = self.raw(src);
        if matches!(value.tag(), Tag::Null | Tag::False | Tag::True) {
            return self.answer((value.tag() == Tag::True) == WANTED, false);
        }
        if let Some(int) = value.as_int() {
            return self.answer((int != 0) == WANTED, false);
        }
        if let Some(array) = value.as_array() {
            return self.answer(array.is_empty() != WANTED, self.release(src));
        }
        self.aside(|machine| {
            let src = machine.a();
            let value = machine.peek(src);
            if value.is_undef() || value.as_float().is_some_and(f64::is_nan) {
                return None;
            }
            machine.answer(hathi_ops::to_bool(&value) == WANTED, machine.release(src))
        })
    }

    /// Tests whether `a` has one of the tags `c`. It may be undefined only if `b` is the same register.
    #[inline(always)]
    pub(super) fn has_tag(&mut self) -> Handled {
        let op = self.op();
        let tag = self.peek(self.a()).tag();
        if tag == Tag::Undef && op.b == crate::interpreter::instruction::Src::THIS {
            None
        } else {
            self.answer(Tags::from_bits(op.c).contains(tag), self.release(self.a()))
        }
    }

    /// A branching test of the register `a` where its tag decides, and there is nothing to release: jumps for the
    /// low half of the tags in `data`, and goes `dst` bytes on for the high half. `cache` points at the test's own handler.
    #[inline(always)]
    pub(super) fn jump_on_tag(&mut self) -> Handled {
        let (op, tag) = (self.op(), self.raw_register(self.a()).tag());
        if Tags::from_bits(op.data.high()).contains(tag) {
            return self.go(self.pc.wrapping_byte_add(op.dst as usize), false);
        }
        if Tags::from_bits(op.data.low()).contains(tag) { self.jump() } else { Some(Flow::Aside(*self.cached())) }
    }

    /// Jumps unless the temporary `a` is null; if it is, skips the instruction that would free it.
    #[inline(always)]
    pub(super) fn coalesce(&mut self) -> Handled {
        if self.raw_register(self.a()).is_null() { self.go(self.pc.wrapping_add(2), false) } else { self.jump() }
    }

    /// `data` points at the table, and `jump` leads to the function's first instruction.
    #[inline(always)]
    pub(super) fn switch(&mut self) -> Handled {
        let Some(target) = self.site::<SwitchTable>().target(&self.peek(self.a())) else { return self.next() };
        self.pc = self.pc.wrapping_byte_offset(self.op().jump as isize).wrapping_add(target.0 as usize);
        Some(Flow::Go)
    }

    /// A cast that leaves values with the tags `c` as they are.
    #[inline(always)]
    pub(super) fn cast_to_same(&mut self) -> Handled {
        let value = self.raw(self.a());
        if Tags::from_bits(self.op().c).contains(value.tag()) {
            self.finish(self.own(self.a(), value), false)
        } else {
            self.aside(Machine::cast)
        }
    }

    /// Saves the error level in the temporary `a`.
    #[inline(always)]
    pub(super) fn begin_silence(&mut self) -> Handled {
        self.define(self.a().offset(), self.vm().begin_silence().into());
        self.next()
    }

    #[inline(always)]
    pub(super) fn end_silence(&mut self) -> Handled {
        self.vm().end_silence(self.raw_register(self.a()).as_int()?);
        self.next()
    }

    /// `data` points at the kind of cast.
    #[inline(always)]
    pub(super) fn cast(&mut self) -> Handled {
        let src = self.a();
        let value = self.defined(src)?;
        let result = cast_plainly(*self.site(), &value)?;
        self.release(src);
        self.finish(result, true)
    }

    /// Binds the local `a` to the reference in the temporary `b`.
    #[inline(always)]
    pub(super) fn bind(&mut self) -> Handled {
        let reference = self.raw_register(self.b());
        reference.as_reference()?;
        *self.register(self.a().offset()) = ManuallyDrop::into_inner(reference);
        self.advance(true)
    }

    /// Binds the local `a` to the reference that `data` points at, and jumps.
    #[inline(always)]
    pub(super) fn bind_static(&mut self) -> Handled {
        *self.register(self.a().offset()) = self.site::<Value>().clone();
        self.go(self.pc.wrapping_byte_offset(self.op().jump as isize), true)
    }
}
