//! Calls from native code into PHP.
#![allow(unsafe_code)]

use std::rc::Rc;

use hathi_heap::{Array, Object, Str, Value};

use super::Arguments;
use crate::builtin::Outcome;
use crate::frame::{Frame, FrameFlags};
use crate::interpreter::{Instruction, Next, enter_exactly, enter_plainly, enter_with_surplus};
use crate::stack::FrameId;
use crate::{Callable, ClassRef, Error, FunctionRef, Result, Vm};

pub(super) const CALLBACK: FrameFlags = FrameFlags::ENTRY.union(FrameFlags::DYNAMIC);

impl Vm {
    /// Calls with positional arguments. A reference that the callee returns is followed.
    #[inline]
    pub fn call(&mut self, callable: &Callable, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
        if callable.magic_name.is_some() {
            return self.call_header(Frame::of(callable, CALLBACK), Arguments::of(arguments)).map(Value::unref);
        }
        self.call_positional(|| Frame::of_named(callable, CALLBACK), arguments).into_result().map(Value::unref)
    }

    /// Calls the global function with this name.
    pub fn call_function(&mut self, name: &str, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
        let function = self.function_callee(&hathi_heap::Str::intern(name.as_bytes()), None)?;
        self.call(&Callable::of_static(function, None), arguments)
    }

    /// Calls with an array of arguments, whose string keys are names.
    pub fn call_with(&mut self, callable: &Callable, arguments: &Array) -> Result<Value> {
        let arguments = Arguments::bind_for(callable, arguments)?;
        self.call_header(Frame::of(callable, CALLBACK), arguments).map(Value::unref)
    }

    /// Calls one of the object's methods, which is not static.
    #[inline(always)]
    pub fn call_on(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        self.call_on_keeping_reference(object, method, arguments).map(Value::unref)
    }

    #[inline(always)]
    pub(crate) fn call_on_keeping_reference(
        &mut self,
        object: &Object,
        method: &FunctionRef,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        self.call_positional(
            || Frame::new(Rc::as_ptr(method), Some(object.clone()), None, FrameFlags::ENTRY),
            arguments,
        )
        .into_result()
    }

    /// Calls a method by name, whatever its visibility.
    pub fn call_method(
        &mut self,
        object: &Object,
        name: impl AsRef<[u8]>,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        if let Some(method) = self.class_of(object).protocols().iteration.method(name.as_ref()) {
            return self.call_on(object, method, arguments);
        }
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

    /// As [`Vm::call_header`]. A plain call's arguments go straight to their registers.
    #[inline]
    fn call_positional(
        &mut self,
        header: impl FnOnce() -> Frame,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Outcome {
        let arguments = arguments.into_iter();
        let id = self.stack.top();
        let Some(most) = arguments.size_hint().1.filter(|&count| self.can_place(id, count)) else {
            return Outcome::of(|| self.call_header(header(), Arguments::of(arguments)));
        };
        // Made only now, the header is written in place; a copy would wait for the narrow stores that built it.
        self.stack.define_header(id, header());
        let mut count = 0;
        for argument in arguments {
            assert!(count < most, "an iterator keeps to its size hint");
            self.stack.define(id, count, argument);
            count += 1;
        }
        self.call_placed(id, count)
    }

    /// Whether a call can be made by writing its header and so many arguments at `id`.
    #[inline(always)]
    pub(super) fn can_place(&self, id: FrameId, count: usize) -> bool {
        self.stack.has_room(id, count)
            && !(self.settings.moves_stack | self.is_frameless | hathi_heap::attention())
            && self.has_native_stack()
    }

    /// Runs the call whose header and arguments lie above the current frame.
    #[inline(never)]
    pub(super) fn call_placed(&mut self, id: FrameId, count: usize) -> Outcome {
        self.call_compiled_back(id, count).unwrap_or_else(|| self.interpret_placed(id, count))
    }

    #[inline(never)]
    fn interpret_placed(&mut self, id: FrameId, count: usize) -> Outcome {
        Outcome::of(
            #[inline(always)]
            || self.enter_and_run(id, count),
        )
    }

    #[inline(always)]
    fn enter_and_run(&mut self, id: FrameId, count: usize) -> Result<Value> {
        let frame = self.stack.pointer(id);
        // SAFETY: the header and the arguments have just been placed.
        let Some(start) =
            unsafe { enter_exactly(frame, count, self.stack.limit) }.or_else(|| self.enter_placed(id, count))
        else {
            return self.call_displaced(id, count);
        };
        self.stack.at_mut(id).pc = start;
        self.stack.link(id);
        let result = self.run_entered()?;
        self.safepoint().map(|()| result)
    }

    /// As [`Vm::invoke`], and quicker if the call turns out to be a plain one to user code.
    pub(crate) fn invoke_plainly(&mut self, header: Frame, arguments: Arguments) -> Result<Option<Value>> {
        let (id, count) = (self.stack.top(), arguments.positional.len());
        if !arguments.named.is_empty() || !self.stack.has_room(id, count) || self.settings.moves_stack {
            return self.invoke(header, arguments);
        }
        self.stack.define_header(id, header);
        for (register, argument) in arguments.positional.into_iter().enumerate() {
            self.stack.define(id, register, argument);
        }
        let Some(start) = self.enter_placed(id, count) else {
            let (header, arguments) = self.take_placed(id, count);
            return self.invoke(header, arguments);
        };
        self.stack.at_mut(id).pc = start;
        self.stack.link(id);
        Ok(None)
    }

    pub(crate) fn take_placed(&mut self, id: FrameId, count: usize) -> (Frame, Arguments) {
        let arguments = Arguments::of((0..count).map(|register| self.stack.take(id, register)));
        (self.stack.take_header(id), arguments)
    }

    #[inline(never)]
    pub(crate) fn enter_placed(&mut self, id: FrameId, count: usize) -> Option<*mut Instruction> {
        let prepared = self.stack.at(id).function().prepared();
        let (frame, limit) = (self.stack.pointer(id), self.stack.limit);
        (prepared.native.is_none() && !self.stack.at(id).is_magic()).then_some(())?;
        // SAFETY: the header and the arguments have just been placed.
        unsafe {
            match prepared.takes_plainly(count) {
                true => enter_plainly(frame, prepared, count, limit).map(|()| prepared.start()),
                false => enter_with_surplus(frame, count, limit),
            }
        }
    }

    /// Makes a call that enters no PHP code plainly: to a built-in, or the general way.
    #[inline(never)]
    fn call_displaced(&mut self, id: FrameId, count: usize) -> Result<Value> {
        if self.takes_placed_values(id, count) {
            return self.call_placed_builtin(id, count);
        }
        let (header, arguments) = self.take_placed(id, count);
        self.call_header(header, arguments)
    }

    /// Runs a call to its end. Destructors that are due run before it and after it.
    #[inline(never)]
    fn call_header(&mut self, header: Frame, mut arguments: Arguments) -> Result<Value> {
        self.require_frame()?;
        self.safepoint()?;
        let result = self.deeper(|vm| {
            if !header.is_magic() {
                vm.pass_all(&header.function_ref(), &mut arguments)?;
            }
            match vm.invoke(header, arguments)? {
                Some(result) => Ok(result),
                None => vm.run_nested(Ok(Next::Resume)),
            }
        })?;
        self.safepoint().map(|()| result)
    }
}
