//! Starting a call in the general case. The interpreter has a shorter way for plain ones.

use std::rc::Rc;

use hathi_bytecode::{Initializer, TypeMask};
use hathi_heap::{Array, Value};

use super::Arguments;
use crate::error::Cause;
use crate::frame::{Frame, FrameFlags};
use crate::stack::FrameId;
use crate::{Error, Function, Result, TypeCheck, Vm};

impl Vm {
    /// Calls a built-in and returns its result, or else pushes the frame of user code, ready to run.
    /// By-reference arguments are references already, and no others are.
    pub(crate) fn invoke(&mut self, mut header: Frame, mut arguments: Arguments) -> Result<Option<Value>> {
        if self.settings.moves_stack {
            self.stack.relocate_for_stress()?;
        }
        let magic_name = header.take_magic_name();
        if let Some(name) = magic_name.clone() {
            arguments = Arguments::of([name.into(), arguments.split_off(0).into()]);
        }
        let function = header.function_ref();
        if Rc::ptr_eq(&function, &self.implicit.constructor) {
            return Ok(Some(header.into_result(Value::NULL)));
        }
        if function.is_marked() {
            self.report_markers(&function, magic_name, header.flags)?;
        }
        if function.builtin.is_some() {
            let flags = header.flags;
            let result = self.call_builtin(header, arguments);
            return result.map(Some).or_else(|error| self.follow_tail_call(error, flags));
        }
        if function.is_abstract() {
            return Err(Error::error(format!("Cannot call abstract method {function}()")));
        }
        let passed = arguments.positional.len();
        self.push_frame(header, &function, arguments)?;
        match self.receive_arguments(&function, passed) {
            Ok(()) => Ok(None),
            Err(error) => {
                let error = self.materialize(error);
                drop(self.pop_frame());
                Err(error)
            }
        }
    }

    /// Makes the call that a built-in with these flags gave way to, or passes any other error on.
    #[cold]
    pub(crate) fn follow_tail_call(&mut self, error: Error, flags: FrameFlags) -> Result<Option<Value>> {
        let Cause::TailCall(callable, collected) = &*error.0 else { return Err(error) };
        let mut arguments = Arguments::bind_for(callable, collected)?;
        if callable.magic_name.is_none() {
            self.pass_all(&callable.function, &mut arguments)?;
        }
        let header = Frame::of(callable, flags & FrameFlags::ENTRY | FrameFlags::DYNAMIC | FrameFlags::FORWARDED);
        drop(error);
        self.deeper(|vm| vm.invoke_plainly(header, arguments))
    }

    /// Pushes a frame whose locals hold the arguments and any captured variables, unchecked.
    pub(crate) fn push_frame(
        &mut self,
        mut header: Frame,
        function: &Function,
        mut arguments: Arguments,
    ) -> Result<()> {
        let (id, fixed) = (self.stack.top(), function.fixed_parameters());
        // With room for the interpreter's own way in, the next call from here need not come this way.
        self.stack.reserve(id, header.registers() + crate::interpreter::Entry::SLACK)?;
        let surplus = arguments.split_off(fixed);
        header.arguments = arguments.positional.len() as u16;
        header.pc = function.prepared().start();
        if !surplus.is_empty() && !function.is_variadic() {
            header.extras_mut().surplus = surplus.clone();
        }
        let mut values = arguments.positional.into_iter();
        for register in 0..function.decl.code.locals.len() {
            self.stack.define(id, register, values.next().unwrap_or(Value::UNDEF));
        }
        if function.is_variadic() {
            self.stack.define(id, function.surplus_register(), Value::from(&surplus));
            self.stack.define(id, fixed, surplus.into());
        }
        if let Some(closure) = header.closure() {
            let captured = &closure.state::<crate::classes::Closure>().captured;
            for (position, capture) in (0..).zip(&function.decl.captures) {
                if let Some(value) = captured.get_in_list(position).filter(|value| !value.is_undef()) {
                    self.stack.define(id, capture.inner.0 as usize, value.to_value());
                }
            }
        }
        self.stack.define_header(id, header);
        self.stack.link(id);
        Ok(())
    }

    /// Checks the arguments of the frame just pushed, and fills in constant defaults.
    fn receive_arguments(&mut self, function: &Function, passed: usize) -> Result<()> {
        let id = self.stack.id();
        for (index, parameter) in function.decl.parameters.iter().enumerate() {
            let fail = |message| {
                Err(Error::exception("ArgumentCountError", message).at(&function.decl.source.file, parameter.line))
            };
            match &parameter.default {
                _ if parameter.is_variadic => self.check_variadic(function, id, index)?,
                _ if !self.stack.register(id, index).is_undef() => self.check_parameter(function, index)?,
                Some(Initializer::Value(default)) => *self.stack.register_mut(id, index) = default.clone(),
                Some(Initializer::Code { .. }) => {}
                None if index < passed => return fail(format!("{} not passed", function.argument_name(index))),
                None => {
                    let required = function.required_parameters();
                    let bound = if required == function.fixed_parameters() { "exactly" } else { "at least" };
                    let place = self.call_site().map(|place| format!(" in {place}")).unwrap_or_default();
                    return fail(format!(
                        "Too few arguments to function {function}(), {passed} passed{place} and {bound} {required} expected"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Checks and coerces a parameter of the current frame.
    pub(crate) fn check_parameter(&mut self, function: &Function, index: usize) -> Result<()> {
        let id = self.stack.id();
        let Some(check) = function.prepared().parameters[index].check.as_ref() else { return Ok(()) };
        if !check.surely_fits(self.stack.register(id, index)) {
            let argument = self.stack.register(id, index).clone();
            *self.stack.register_mut(id, index) = self.checked_argument(function, index, check, argument)?;
        }
        Ok(())
    }

    fn check_variadic(&mut self, function: &Function, id: FrameId, first: usize) -> Result<()> {
        let Some(check) = function.prepared().parameters[first].check.as_ref() else { return Ok(()) };
        let given = self.stack.register(id, first).as_array().cloned().unwrap_or_default();
        if given.iter().all(|(_, argument)| check.surely_fits(&argument)) {
            return Ok(());
        }
        let mut checked = Array::new();
        for (offset, (key, argument)) in given.iter().enumerate() {
            checked.set(key, self.checked_argument(function, first + offset, check, argument.clone())?);
        }
        *self.stack.register_mut(id, first) = checked.into();
        Ok(())
    }

    fn checked_argument(
        &mut self,
        function: &Function,
        index: usize,
        check: &TypeCheck,
        argument: Value,
    ) -> Result<Value> {
        let (value, called) = (argument.deref_value(), self.called_class());
        if self.fits(&value, check, called)? {
            return Ok(argument);
        }
        let is_typed_reference = argument.as_reference().is_some_and(|reference| reference.is_typed());
        let mask = if is_typed_reference { TypeMask::empty() } else { check.ty.mask };
        match (self.coerce_scalar(&value, mask, self.caller_is_strict())?, argument.as_reference()) {
            (Some(coerced), Some(reference)) => self.assign(reference, coerced).map(|()| argument.clone()),
            (Some(coerced), None) => Ok(coerced),
            (None, _) => {
                let (name, expected, given) =
                    (function.argument_name(index), check.describe(called), self.value_name(&value));
                let place = self.call_site().map(|place| format!(", called in {place}")).unwrap_or_default();
                let line = function.parameter(index).map_or(0, |parameter| parameter.line);
                Err(Error::type_error(format!("{name} must be of type {expected}, {given} given{place}"))
                    .at(&function.decl.source.file, line))
            }
        }
    }

    /// The user code that called the current frame directly, if any did.
    fn direct_caller(&self) -> Option<&Frame> {
        let caller = self.stack.caller(self.stack.ids().next()?)?;
        Some(self.stack.at(caller)).filter(|caller| caller.is_user_code())
    }

    /// `file on line n`
    fn call_site(&self) -> Option<String> {
        self.direct_caller().map(|caller| format!("{} on line {}", caller.function().decl.source.file, caller.line()))
    }

    /// Whether the current frame's arguments are checked strictly.
    pub fn caller_is_strict(&self) -> bool {
        self.direct_caller().is_some_and(|caller| caller.function().decl.strict_types)
            && !self.stack.frame().flags.contains(FrameFlags::FORWARDED)
    }
}
