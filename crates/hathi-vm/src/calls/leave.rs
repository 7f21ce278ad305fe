//! Ending a call: checking the result, and handing it to the caller.

use hathi_bytecode::{Op, TypeMask, Wants};
use hathi_heap::{Ref, Value};

use crate::frame::{Frame, FrameFlags};
use crate::interpreter::Next;
use crate::{Error, Level, Result, Vm};

impl Frame {
    /// Drops the header of a call that ended well, and gives the call's result.
    #[inline]
    pub fn into_result(mut self, returned: Value) -> Value {
        if !self.flags.contains(FrameFlags::CONSTRUCTOR) {
            return returned;
        }
        self.flags.remove(FrameFlags::CONSTRUCTOR);
        self.this_value().clone()
    }
}

impl Vm {
    /// Takes the current frame off the stack, once its temporaries are gone.
    pub(crate) fn pop_frame(&mut self) -> Frame {
        if self.stack.frame().is_script() {
            self.detach_script();
        }
        let header = self.stack.pop();
        if let Some(guard) = header.extras().and_then(|extras| extras.guard.as_ref()) {
            self.guards.remove(guard);
        }
        header
    }

    pub(crate) fn leave(&mut self, value: Value) -> Result<Next> {
        if self.stack.frame().flags.contains(FrameFlags::GENERATOR) {
            return Ok(self.finish_generator(value));
        }
        let header = self.pop_frame();
        let is_entry = header.flags.contains(FrameFlags::ENTRY);
        let value = header.into_result(value);
        if is_entry { Ok(Next::Finish(value)) } else { self.complete_call(value) }
    }

    /// Ends the current instruction with what it called for. Destructors run before the result is stored.
    pub(crate) fn complete_call(&mut self, value: Value) -> Result<Next> {
        self.safepoint()?;
        self.complete(value)
    }

    /// Returns from a function that returns by reference.
    pub(crate) fn leave_with_reference(&mut self, mut value: Value) -> Result<Next> {
        let is_void =
            self.stack.frame().function().decl.return_type.as_ref().is_some_and(|ty| ty.mask == TypeMask::VOID);
        if value.as_reference().is_none() && !is_void {
            self.raise(Level::NOTICE, "Only variable references should be returned by reference")?;
            value = Ref::new(value).into();
        }
        let keeps = self.caller_keeps_reference();
        self.leave(if keeps { value } else { value.unref() })
    }

    pub(crate) fn caller_keeps_reference(&self) -> bool {
        let Some(id) =
            self.stack.caller(self.stack.id()).filter(|_| !self.stack.frame().flags.contains(FrameFlags::ENTRY))
        else {
            return true;
        };
        let caller = self.stack.at(id);
        match *caller.op() {
            Op::Call { wants: Wants::Reference, .. } => true,
            Op::Call { wants: Wants::Argument(outer), dst: hathi_bytecode::Dst::Temp(argument), .. } => {
                let header = self.stack.at(id.at_register(self.stack.temp_register(id, outer)));
                header.function().takes_reference(argument.0.saturating_sub(outer.argument(0).0) as usize)
            }
            _ => false,
        }
    }

    /// The value, which may be a reference, as the running function's return type takes it.
    pub(crate) fn check_return(&mut self, returned: Value) -> Result<Value> {
        let function = self.stack.frame().function_ref();
        let Some(check) = &function.prepared().returns else { return Ok(returned) };
        let (value, called) = (returned.deref_value(), self.called_class());
        if self.fits(&value, check, called)? {
            return Ok(returned);
        }
        let is_typed_reference = returned.as_reference().is_some_and(Ref::is_typed);
        let mask = if is_typed_reference { TypeMask::empty() } else { check.ty.mask };
        match (self.coerce_scalar(&value, mask, function.decl.strict_types)?, returned.as_reference()) {
            (Some(coerced), Some(reference)) => self.assign(reference, coerced).map(|()| returned.clone()),
            (Some(coerced), None) => Ok(coerced),
            (None, _) => Err(self.wrong_return(&self.value_name(&value))),
        }
    }

    /// The error for returning `given`, which is "none" at the end of a function.
    pub(crate) fn wrong_return(&self, given: &str) -> Error {
        let function = self.stack.frame().function();
        let expected =
            function.prepared().returns.as_ref().map(|check| check.describe(self.called_class())).unwrap_or_default();
        if expected == "never" {
            let kind = if function.scope.is_some() { "method" } else { "function" };
            return Error::type_error(format!("{function}(): never-returning {kind} must not implicitly return"));
        }
        Error::type_error(format!("{function}(): Return value must be of type {expected}, {given} returned"))
    }
}
