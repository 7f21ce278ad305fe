//! Calling a built-in, whose frame owns the arguments that it borrows.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use hathi_bytecode::TypeMask;
use hathi_heap::{Array, Value};
use smallvec::SmallVec;

use super::Arguments;
use crate::builtin::{Call, FunctionDef};
use crate::frame::Frame;
use crate::interpreter::{Next, lend};
use crate::stack::FrameId;
use crate::{Error, Function, Level, Result, Vm};

/// The most arguments that a built-in's frame keeps in registers.
const IN_REGISTERS: usize = 256;

/// The most arguments of a call from native code that takes the short way.
const MOST_PLACED: usize = 3;

impl Vm {
    pub(super) fn call_builtin(&mut self, mut header: Frame, mut arguments: Arguments) -> Result<Value> {
        let function = header.function_ref();
        // From now on the interpreter can call it plainly.
        function.prepared();
        let borrowed: SmallVec<[ManuallyDrop<Value>; 8]> = arguments.positional.iter().map(lend).collect();
        let named = Some(arguments.named.clone()).filter(|named| !named.is_empty());
        let surplus = arguments.split_off(IN_REGISTERS);
        if !surplus.is_empty() {
            header.extras_mut().surplus = surplus;
        }
        header.arguments = arguments.positional.len() as u16;
        let id = self.stack.top();
        self.stack.reserve(id, arguments.positional.len())?;
        self.stack.define_header(id, header);
        for (register, argument) in arguments.positional.into_iter().enumerate() {
            self.stack.define(id, register, argument);
        }
        self.stack.link(id);
        // SAFETY: `ManuallyDrop` is transparent, and the frame holds each value until it is popped.
        let args = unsafe { std::slice::from_raw_parts(borrowed.as_ptr().cast::<Value>(), borrowed.len()) };
        let result =
            check_arguments(&function, args, named.as_ref()).and_then(|()| self.run_builtin(args, named.as_ref()));
        self.finish_builtin(result)
    }

    /// What `static` means in a frame.
    #[inline(always)]
    pub(crate) fn class_called_by(&self, frame: &Frame) -> Option<crate::ClassRef> {
        match frame.this() {
            Some(this) => Some(self.class_of(this)),
            None => frame.static_class(),
        }
    }

    /// Whether the callee at `id` is a built-in that can have its arguments as they are.
    #[inline]
    pub(super) fn takes_placed_values(&self, id: FrameId, count: usize) -> bool {
        let is_value = |value: &Value| value.as_reference().is_none() && !value.is_undef();
        let (frame, function) = (self.stack.at(id), self.stack.at(id).function());
        count <= MOST_PLACED
            && function.prepared().native.is_some()
            && function.prepared().takes_plainly(count)
            && function.by_reference == 0
            && !frame.is_magic()
            && (0..count).all(|register| is_value(self.stack.register(id, register)))
    }

    /// Calls a built-in for native code, which has placed its header and a fitting number of arguments.
    pub(super) fn call_placed_builtin(&mut self, id: FrameId, count: usize) -> Result<Value> {
        let borrowed: [ManuallyDrop<Value>; MOST_PLACED] = std::array::from_fn(|register| {
            if register < count { lend(self.stack.register(id, register)) } else { ManuallyDrop::new(Value::NULL) }
        });
        self.stack.at_mut(id).arguments = count as u16;
        let flags = self.stack.at(id).flags;
        self.stack.link(id);
        // SAFETY: as in `call_builtin`.
        let result = self.run_builtin(unsafe { std::slice::from_raw_parts(borrowed.as_ptr().cast(), count) }, None);
        let result = match self.finish_builtin(result) {
            Ok(result) => result,
            Err(error) => self.follow_tail_call(error, flags)?.map_or_else(|| self.run_nested(Ok(Next::Resume)), Ok)?,
        };
        self.safepoint().map(|()| result)
    }

    /// Runs the current frame's built-in on borrowed copies of its arguments.
    #[inline(always)]
    pub(crate) fn run_builtin(&mut self, args: &[Value], named: Option<&Array>) -> Result<Value> {
        let frame = self.stack.frame();
        let this = lend(frame.this_value());
        let class = self.class_called_by(frame);
        match frame.function().builtin.and_then(|def| def.native) {
            Some(native) => native(self, &Call { args, this: &this, class, named }).into_result(),
            None => Err(Error::error(format!("Cannot call abstract method {}()", frame.function()))),
        }
    }

    /// Pops the current frame, a built-in's, unless its fiber is suspending in it.
    #[inline]
    pub(crate) fn finish_builtin(&mut self, result: Result<Value>) -> Result<Value> {
        match result {
            Ok(value) => Ok(self.stack.pop().into_result(value)),
            Err(error) if error.is_suspending() => Err(error),
            Err(error) => {
                let error = self.materialize(error);
                drop(self.stack.pop());
                Err(error)
            }
        }
    }

    /// Converts an argument of the running built-in to its parameter's type.
    #[cold]
    pub fn coerce_argument(&mut self, index: usize, argument: &Value) -> Result<Value> {
        let function = self.stack.frame().function_ref();
        let (parameters, strict) = (&function.prepared().parameters, self.caller_is_strict());
        let Some(check) = parameters.get(index).or(parameters.last()).and_then(|parameter| parameter.check.as_ref())
        else {
            return Ok(argument.clone());
        };
        if let Some(coerced) = self.coerce(argument, check, strict, None)? {
            return Ok(coerced);
        }
        let scalars = TypeMask::INT | TypeMask::FLOAT | TypeMask::STRING;
        if argument.is_null()
            && !strict
            && (check.ty.mask.intersects(scalars) || check.ty.mask.contains(TypeMask::BOOL))
        {
            let name = function.decl.parameters.get(index).filter(|parameter| !parameter.is_variadic);
            let name = name.map(|parameter| format!(" (${})", parameter.name)).unwrap_or_default();
            let message = format!(
                "{function}(): Passing null to parameter #{}{name} of type {} is deprecated",
                index + 1,
                check.ty
            );
            self.raise(Level::DEPRECATED, message)?;
            return Ok(self.coerce_scalar(&Value::FALSE, check.ty.mask, false)?.unwrap_or(Value::FALSE));
        }
        Err(Error::argument_type(
            index + 1,
            format!("must be of type {}, {} given", check.ty, self.value_name(argument)),
        ))
    }
}

impl FunctionDef {
    /// The most arguments that a call may have.
    pub(crate) fn most_arguments(&self) -> usize {
        if self.is_variadic() { usize::MAX } else { self.params.len() }
    }
}

fn check_arguments(function: &Function, args: &[Value], named: Option<&Array>) -> Result<()> {
    let Some(def) = function.builtin else { return Ok(()) };
    let fail = |message| Err(Error::exception("ArgumentCountError", message));
    let (least, most, given) = (usize::from(def.required), def.most_arguments(), args.len());
    for (index, param) in def.params.iter().enumerate().take(given).filter(|&(index, _)| args[index].is_undef()) {
        if index < least {
            return fail(format!("{} not passed", function.argument_name(index)));
        } else if param.default.is_none() {
            return fail(format!(
                "{} must be passed explicitly, because the default value is not known",
                function.argument_name(index)
            ));
        }
    }
    if !(least..=most).contains(&given) {
        let (bound, expected) = if given < least { ("at least", least) } else { ("at most", most) };
        let (bound, plural) = (if least == most { "exactly" } else { bound }, if expected == 1 { "" } else { "s" });
        return fail(format!("{function}() expects {bound} {expected} argument{plural}, {given} given"));
    }
    if !def.takes_named && named.is_some() {
        return fail(format!("{function}() does not accept unknown named parameters"));
    }
    Ok(())
}
