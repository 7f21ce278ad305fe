//! Calls from native code into PHP.

use std::rc::Rc;

use hathi_heap::{Array, Object, Str, Value};

use super::Arguments;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::Next;
use crate::{Callable, ClassRef, Error, FunctionRef, Result, Vm};

const CALLBACK: FrameFlags = FrameFlags::ENTRY.union(FrameFlags::DYNAMIC);

impl Vm {
    /// Calls with positional arguments. A reference that the callee returns is followed.
    #[inline]
    pub fn call(&mut self, callable: &Callable, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
        self.call_header(Frame::of(callable, CALLBACK), Arguments::of(arguments)).map(Value::unref)
    }

    /// Calls with an array of arguments, whose string keys are names.
    pub fn call_with(&mut self, callable: &Callable, arguments: &Array) -> Result<Value> {
        let arguments = Arguments::bind(callable.magic_name.is_none().then_some(&callable.function), arguments)?;
        self.call_header(Frame::of(callable, CALLBACK), arguments).map(Value::unref)
    }

    /// Calls one of the object's methods, which is not static.
    #[inline]
    pub fn call_on(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        self.call_on_keeping_reference(object, method, arguments).map(Value::unref)
    }

    #[inline]
    pub(crate) fn call_on_keeping_reference(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        self.call_header(
            Frame::new(Rc::as_ptr(method), Some(object.clone()), None, FrameFlags::ENTRY),
            Arguments::of(arguments),
        )
    }

    /// Calls a method by name, whatever its visibility.
    pub fn call_method(
        &mut self,
        object: &Object,
        name: impl AsRef<[u8]>,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        let callable = match self.class_of(object).method(name.as_ref()) {
            Some(method) => self.bind_method(method, object),
            None => self.method_callee(&object.clone().into(), &Str::new(name.as_ref()).into())?,
        };
        self.call(&callable, arguments)
    }

    /// `new class(...arguments)`, whatever the constructor's visibility.
    pub fn construct(&mut self, class: ClassRef, arguments: impl IntoIterator<Item = Value>) -> Result<Object> {
        self.construct_with(class, &arguments.into_iter().collect())
    }

    /// As [`Vm::construct`], with an array of arguments whose string keys are names.
    pub fn construct_with(&mut self, class: ClassRef, arguments: &Array) -> Result<Object> {
        if let Some(refusal) = class.hooks.refuses_new {
            return Err(Error::error(refusal()));
        }
        let object = self.instantiate(class)?;
        let constructor = class.magic.construct.as_ref().unwrap_or(&self.implicit.constructor);
        let header = Frame::new(
            Rc::as_ptr(constructor),
            Some(object.clone()),
            None,
            FrameFlags::ENTRY | FrameFlags::CONSTRUCTOR,
        );
        let arguments = Arguments::bind(Some(constructor), arguments)?;
        self.call_header(header, arguments).map(|_| object)
    }

    /// Runs a call to its end. Destructors that are due run before it and after it.
    fn call_header(&mut self, header: Frame, mut arguments: Arguments) -> Result<Value> {
        self.safepoint()?;
        let result = self.deeper(|vm| {
            vm.pass_all(&header.function_ref(), &mut arguments)?;
            match vm.invoke(header, arguments)? {
                Some(result) => Ok(result),
                None => vm.run_nested(Ok(Next::Resume)),
            }
        })?;
        self.safepoint().map(|()| result)
    }
}
