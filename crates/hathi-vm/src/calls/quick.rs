//! Calls from native code that skip the frame where the callee is a pure built-in.

use std::mem::ManuallyDrop;

use hathi_heap::{Object, Value};

use super::native::CALLBACK;
use crate::builtin::{Call, Outcome, Passing};
use crate::frame::Frame;
use crate::interpreter::lend;
use crate::{Callable, Function, FunctionRef, Result, Vm};

impl Vm {
    /// As [`Vm::call_on`].
    #[inline(always)]
    pub fn call_quickly<const N: usize>(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: [Value; N],
    ) -> Result<Value> {
        self.call_method_quickly(object, method, &mut { arguments }).into_result()
    }

    #[inline(never)]
    fn call_method_quickly<const N: usize>(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: &mut [Value; N],
    ) -> Outcome {
        Outcome::of(
            #[inline(always)]
            || {
                let call = Call { args: arguments, this: &object.as_value(), class: None, named: None };
                match method.builtin.and_then(|_| self.try_pure(method, &call)) {
                    Some(result) => Ok(result),
                    None => self.call_on(object, method, arguments.iter_mut().map(Value::take)),
                }
            },
        )
    }

    /// What a `Countable` counts, and nothing for another object.
    pub fn count_of(&mut self, object: &Object) -> Result<Option<i64>> {
        let Some(method) = &self.class_of(object).protocols().count else { return Ok(None) };
        let count = self.call_quickly(object, method, [])?;
        self.to_int(&count).map(Some)
    }

    /// As [`Vm::call`], for a loop.
    #[inline(always)]
    pub fn call_back<const N: usize>(&mut self, callable: &Callable, arguments: [Value; N]) -> Result<Value> {
        let id = self.stack.top();
        if callable.function.builtin.is_some() || callable.magic_name.is_some() || !self.can_place(id, N) {
            return self.call_back_otherwise(callable, arguments.map(|mut argument| argument.take()));
        }
        self.stack.define_header(id, Frame::of_named(callable, CALLBACK));
        // One at a time: moving the array whole would wait for the narrow stores that built it.
        for (register, argument) in ManuallyDrop::new(arguments).iter().enumerate() {
            self.stack.define(id, register, ManuallyDrop::into_inner(lend(argument)));
        }
        self.call_placed(id, N).into_result().map(Value::unref)
    }

    #[inline(never)]
    fn call_back_otherwise<const N: usize>(&mut self, callable: &Callable, arguments: [Value; N]) -> Result<Value> {
        if callable.function.builtin.is_some()
            && callable.function.scope.is_none()
            && let Some(result) = self
                .try_pure(&callable.function, &Call { args: &arguments, this: &Value::UNDEF, class: None, named: None })
        {
            return Ok(result);
        }
        self.call(callable, arguments)
    }

    /// A try that may yet be given up must have had no effect, so none is made inside another.
    #[inline]
    fn try_pure(&mut self, function: &Function, call: &Call) -> Option<Value> {
        let def = function.builtin.filter(|def| def.pure && def.deprecated.is_none() && !def.is_static)?;
        let fits = (usize::from(def.required)..=def.params.len()).contains(&call.args.len())
            && call
                .args
                .iter()
                .zip(def.params)
                .all(|(value, param)| param.passing == Passing::ByValue && value.as_reference().is_none());
        let native = def.native.filter(|_| fits && !self.is_frameless && !hathi_heap::attention())?;
        self.try_frameless(native, call)
    }
}
