//! Matching a call's arguments to parameters: by position, by name, spread, and by reference.

use std::ops::ControlFlow;

use hathi_bytecode::Position;
use hathi_heap::{Array, Key, Ref, Str, Value};
use smallvec::SmallVec;

use crate::builtin::Passing;
use crate::stack::FrameId;
use crate::{Error, Function, Level, Result, Vm};

/// Arguments on their way into a frame.
#[derive(Default)]
pub(crate) struct Arguments {
    /// Undefined where a name skipped one.
    pub positional: SmallVec<[Value; 6]>,
    /// Those whose name no parameter has.
    pub named: Array,
}

impl Arguments {
    pub fn of(values: impl IntoIterator<Item = Value>) -> Arguments {
        Arguments { positional: values.into_iter().collect(), named: Array::new() }
    }

    /// [`Arguments::bind`] for a callback, which may stand in for another method.
    pub fn bind_for(callable: &crate::Callable, collected: &Array) -> Result<Arguments> {
        Arguments::bind(callable.magic_name.is_none().then_some(&callable.function), collected)
    }

    /// Places the elements of an array, whose string keys are names. `None` takes any name, as `__call` does.
    pub fn bind(function: Option<&Function>, collected: &Array) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        let mut has_named = false;
        for (key, value) in collected.iter() {
            let Key::Str(name) = &key else {
                if has_named {
                    return Err(Error::error("Cannot use positional argument after named argument"));
                }
                arguments.positional.push(value.clone());
                continue;
            };
            has_named = true;
            match function.map(|function| function.named_position(name)).transpose()?.flatten() {
                Some(index) if arguments.positional.get(index).is_some_and(|earlier| !earlier.is_undef()) => {
                    return Err(overwrites(name));
                }
                Some(index) => {
                    arguments.positional.resize(arguments.positional.len().max(index + 1), Value::UNDEF);
                    arguments.positional[index] = value.clone();
                }
                None => arguments.named.set(key, value.clone()),
            }
        }
        Ok(arguments)
    }

    /// The arguments from `start` on, positional and then named, as one array.
    pub fn split_off(&mut self, start: usize) -> Array {
        let mut rest: Array = self.positional.drain(start.min(self.positional.len())..).collect();
        for (name, value) in std::mem::take(&mut self.named).iter() {
            rest.set(name, value);
        }
        rest
    }
}

fn overwrites(name: &Str) -> Error {
    Error::error(format!("Named parameter ${name} overwrites previous argument"))
}

impl Function {
    /// The parameter with this name, or `None` if the variadic one collects it.
    fn named_position(&self, name: &Str) -> Result<Option<usize>> {
        let position =
            self.decl.parameters[..self.fixed_parameters()].iter().position(|parameter| parameter.name == *name);
        if position.is_none() && !self.is_variadic() {
            return Err(Error::error(format!("Unknown named parameter ${name}")));
        }
        Ok(position)
    }

    /// Whether the argument at `index` has to be a variable.
    fn needs_reference(&self, index: usize) -> bool {
        self.takes_reference(index)
            && self
                .builtin
                .and_then(|def| def.param(index))
                .is_none_or(|param| param.passing != Passing::PreferReference)
    }

    /// `name(): Argument #n ($parameter)`
    pub fn argument_name(&self, index: usize) -> String {
        match self.decl.parameters.get(index).filter(|parameter| !parameter.is_variadic) {
            Some(parameter) => format!("{self}(): Argument #{} (${})", index + 1, parameter.name),
            None => format!("{self}(): Argument #{}", index + 1),
        }
    }
}

/// Where an argument that is not a variable came from, which decides how passing it by reference fails.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Expression,
    CallResult,
    Native,
}

impl Origin {
    pub fn of(is_call_result: bool) -> Origin {
        if is_call_result { Origin::CallResult } else { Origin::Expression }
    }
}

impl Vm {
    /// Makes the argument a reference or a plain value, as its parameter wants.
    #[inline]
    pub(crate) fn pass(&mut self, function: &Function, index: usize, argument: Value, origin: Origin) -> Result<Value> {
        if !function.takes_reference(index) {
            return Ok(argument.unref());
        }
        if argument.as_reference().is_some() || argument.is_undef() || !function.needs_reference(index) {
            return Ok(argument);
        }
        match origin {
            Origin::Expression => {
                return Err(Error::error(format!(
                    "{} could not be passed by reference",
                    function.argument_name(index)
                )));
            }
            Origin::CallResult => self.raise(Level::NOTICE, "Only variables should be passed by reference")?,
            Origin::Native => self.raise(
                Level::WARNING,
                format!("{} must be passed by reference, value given", function.argument_name(index)),
            )?,
        }
        Ok(Ref::new(argument).into())
    }

    /// [`Vm::pass`] for each argument that native code gives.
    pub(crate) fn pass_all(&mut self, function: &Function, arguments: &mut Arguments) -> Result<()> {
        for (index, argument) in arguments.positional.iter_mut().enumerate() {
            *argument = self.pass(function, index, std::mem::replace(argument, Value::UNDEF), Origin::Native)?;
        }
        for (name, argument) in arguments.named.clone().iter() {
            arguments
                .named
                .set(name, self.pass(function, function.fixed_parameters(), argument.clone(), Origin::Native)?);
        }
        Ok(())
    }

    /// The index of the parameter that a pending call's argument is for.
    fn argument_index(&self, callee: FrameId, name: &Str) -> Result<Option<usize>> {
        let header = self.stack.at(callee);
        if header.is_magic() { Ok(None) } else { header.function().named_position(name) }
    }

    pub(crate) fn wants_reference(&self, callee: FrameId, position: Position) -> Result<bool> {
        let function = self.stack.at(callee).function();
        let index = match position {
            Position::Index(index) => index as usize,
            Position::Named(name) => {
                self.argument_index(callee, self.constant_name(name))?.unwrap_or(function.fixed_parameters())
            }
        };
        Ok(function.takes_reference(index))
    }

    fn collected(&mut self, callee: FrameId) -> Array {
        self.stack.take(callee, 0).into_array().unwrap_or_default()
    }

    /// The index that the next collected argument has, once it is known to be free.
    fn next_argument_index(&self, callee: FrameId, name: Option<&Str>) -> Result<usize> {
        let empty = Array::new();
        let collected = self.stack.register(callee, 0).as_array().unwrap_or(&empty);
        let Some(name) = name else {
            if !collected.is_list() {
                return Err(Error::error("Cannot use positional argument after named argument during unpacking"));
            }
            return Ok(collected.len());
        };
        let index = self.argument_index(callee, name)?;
        if collected.contains_key(name) || index.is_some_and(|index| collected.get(index as i64).is_some()) {
            return Err(overwrites(name));
        }
        Ok(index.unwrap_or(self.stack.at(callee).function().fixed_parameters()))
    }

    /// Adds to the array in which a pending call collects its arguments.
    pub(crate) fn add_argument(
        &mut self,
        callee: FrameId,
        name: Option<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<()> {
        let index = self.next_argument_index(callee, name.as_ref())?;
        let value = self.pass(&self.stack.at(callee).function_ref(), index, value, origin)?;
        let mut collected = self.collected(callee);
        let added = match name {
            Some(name) => {
                collected.set(name, value);
                Ok(())
            }
            None => crate::dims::push(&mut collected, value),
        };
        self.stack.define(callee, 0, collected.into());
        added
    }

    /// `...$source`. If the source is a variable, `variable` is a reference to it, for by-reference parameters.
    pub(crate) fn spread_arguments(&mut self, callee: FrameId, source: Value, variable: Option<Ref>) -> Result<()> {
        let function = self.stack.at(callee).function_ref();
        if !self.is_iterable(&source) {
            let message = format!("Only arrays and Traversables can be unpacked, {} given", self.value_name(&source));
            return Err(Error::type_error(message));
        }
        let is_array = source.as_array().is_some();
        self.iterate(&source, |vm, key, mut value| {
            let name = match key.as_str() {
                Some(name) => if let Key::Str(name) = Key::normalized(name.clone()) { Some(name) } else { None },
                None if key.as_int().is_some() => None,
                None => return Err(Error::error("Keys must be of type int|string during argument unpacking")),
            };
            let index = vm.next_argument_index(callee, name.as_ref())?;
            if function.takes_reference(index) {
                if !is_array && function.needs_reference(index) {
                    let position = index + 1;
                    let message = format!("Cannot pass by-reference argument {position} of {function}() by unpacking a Traversable, passing by-value instead");
                    vm.raise(Level::WARNING, message)?;
                }
                let key = vm.to_key(&key)?;
                let held = source.as_array().and_then(|array| array.get(&key)?.as_reference().cloned());
                value = match &variable {
                    Some(variable) if is_array => vm.element_reference(variable, key)?,
                    _ => held.unwrap_or_else(|| Ref::new(value)),
                }
                .into();
            }
            vm.add_argument(callee, name, value, Origin::Expression).map(ControlFlow::Continue)
        })
    }
}
