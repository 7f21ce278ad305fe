//! The general executor: what each instruction means.

use hathi_bytecode::{Arguments as Given, ClassExpr, Effect, Item, Label, Op, Operand, Place, Root, Scope, Step, Temp};
use hathi_heap::{Array, Ref, Value};

use super::Next;
use crate::calls::{Arguments, Origin};
use crate::dims::as_fetched;
use crate::error::Cause;
use crate::frame::{Frame, FrameFlags};
use crate::place::Start;
use crate::properties::Read;
use crate::{Callable, Error, Function, Level, Result, Vm};

fn jump_if(condition: bool, target: Label) -> Result<Next> {
    Ok(if condition { Next::Jump(target) } else { Next::Advance })
}

impl Vm {
    /// Executes the current frame's instruction.
    #[inline(never)]
    pub(super) fn step(&mut self) -> Result<Next> {
        let (id, frame) = (self.stack.id(), self.stack.frame());
        let (function, pc) = (frame.function_ref(), frame.pc);
        let op = &function.decl.code.ops[frame.label().0 as usize];
        let outcome = self.execute(&function, op);
        if outcome.is_err() && self.stack.ids().next() == Some(id) && self.stack.frame().pc == pc {
            // Reading a temporary leaves it undefined, so this releases just those that were not reached.
            op.effects(&mut |effect| {
                if let Effect::Reads(Operand::Temp(temp)) = effect {
                    drop(self.take_temp(temp));
                }
            });
        }
        outcome
    }

    fn execute(&mut self, function: &Function, op: &Op) -> Result<Next> {
        let result: Value = match *op {
            Op::Copy { src, .. } => self.read(src)?,
            Op::Move { src, .. } => self.read_keeping_reference(src)?,
            Op::Binary { op, left, right, .. } => {
                let [left, right] = &self.read_both(left, right)?;
                self.binary(op, left, right)?
            }
            Op::Compare { test, left, right, .. } => {
                let [left, right] = &self.read_both(left, right)?;
                self.test(test, left, right)?.into()
            }
            Op::Spaceship { left, right, .. } => {
                let [left, right] = &self.read_both(left, right)?;
                (self.compare(left, right)? as i64).into()
            }
            Op::Not { src, .. } => (!self.read_condition(src)?).into(),
            Op::BitNot { src, .. } => self.read(src).and_then(|value| self.bit_not(&value))?,
            Op::Cast { to, src, .. } => self.read(src).and_then(|value| self.cast(to, &value))?,
            Op::Join { ref parts, .. } => {
                let mut strings = smallvec::SmallVec::<[_; 8]>::new();
                for &part in parts {
                    strings.push(self.read_name(part)?);
                }
                crate::operators::join(strings.iter())?.into()
            }
            Op::InstanceOf { src, class, .. } => {
                let value = self.read(src)?;
                let class = self
                    .class_or_name(class)?
                    .map_or_else(|name| self.class_named(&name, false), |class| Ok(Some(class)))?;
                value.as_object().zip(class).is_some_and(|(object, class)| self.instance_of(object, class)).into()
            }
            Op::Clone { src, .. } => {
                let value = self.read(src)?;
                let refusal = || {
                    Error::type_error(format!(
                        "clone(): Argument #1 ($object) must be of type object, {} given",
                        self.value_name(&value)
                    ))
                };
                let object = value.as_object().ok_or_else(refusal)?;
                self.clone_object(object, &Array::new())?.into()
            }
            Op::Echo { src } => self.read_name(src).and_then(|text| self.echo(&text))?.into(),

            Op::Jump { target } => return Ok(Next::Jump(target)),
            Op::JumpIf { src, when, target } => return jump_if(self.read_condition(src)? == when, target),
            Op::JumpIfNull { src, when, target } => return jump_if(self.read(src)?.is_null() == when, target),
            Op::JumpCompare { test, when, left, right, target } => {
                let [left, right] = &self.read_both(left, right)?;
                return jump_if(self.test(test, left, right)? == when, target);
            }
            Op::Switch { src, ref table } => {
                return Ok(table.target(&self.read_quietly(src).unref()).map_or(Next::Advance, Next::Jump));
            }
            Op::JumpUnlessAsserting { target } => return jump_if(self.settings.assertions != 1, target),
            Op::NoMatch { src } => return Err(self.read(src).map(|value| self.unhandled_match(&value))?),

            Op::GetLocal { mode, src, .. } => as_fetched(self.read_quietly(src).unref(), mode),
            Op::GetDim { mode, base, key, .. } => {
                let (base, key) = (self.read_base(base, mode)?, self.read(key)?);
                self.read_dim(&base, &key, mode)?
            }
            Op::GetProperty { mode, base, name, .. } => {
                let (base, name) = (self.read_base(base, mode)?, self.read(name)?);
                match base.as_object() {
                    Some(object) => match self
                        .to_str(&name)
                        .and_then(|name| self.start_read(object, &name, mode, function.scope))?
                    {
                        Read::Value(value) => value,
                        Read::Call(accessor) => {
                            return self.enter_accessor(accessor).and_then(|result| self.entered(result));
                        }
                    },
                    None if mode.is_quiet() => as_fetched(Value::NULL, mode),
                    None => self.to_str(&name).and_then(|name| self.warn_property_of_scalar(&base, &name))?.into(),
                }
            }
            Op::GetStatic { mode, class, name, .. } => {
                let (class, name) = (self.class(class)?, self.read_name(name)?);
                self.read_static(class, &name, mode)?
            }
            Op::GetVariable { mode, scope, name, .. } => {
                let name = if mode.is_quiet() {
                    self.read_base(name, mode).and_then(|name| self.to_str(&name))
                } else {
                    self.read_name(name)
                }?;
                match self.variable(scope, &name) {
                    None if !mode.is_quiet() => self.warn_undefined_variable(scope, &name)?.into(),
                    value => as_fetched(value.into(), mode),
                }
            }
            Op::GetGlobals { .. } => self.variables(Scope::Global).into(),
            Op::GetConstant { name, fallback, .. } => {
                self.named_constant(name, fallback).and_then(|constant| self.use_constant(&constant))?
            }
            Op::GetClassConstant { class, name, .. } => {
                let (found, name) = (self.class(class)?, self.read(name)?);
                self.class_constant(class, found, &name)?
            }
            Op::CheckConstant { src, role } => self.check_constant_operand(src, role)?.into(),
            Op::GetClassName { class, .. } => self.class_name(class)?,

            Op::Assign { ref place, value, .. } => {
                let (path, value) = (self.written_path(place)?, self.read(value)?);
                self.assign_path(&path, value)?
            }
            Op::AssignOp { op, ref place, value, .. } => {
                let (path, value) = (self.written_path(place)?, self.read(value)?);
                self.update_path(&path, op, &value)?
            }
            Op::Increment { kind, ref place, .. } => {
                self.written_path(place).and_then(|path| self.increment_path(&path, kind))?
            }
            Op::MakeRef { ref place, .. } => {
                // Destructuring alone takes references into a temporary that stays live.
                if let Root::Value(source @ Operand::Peek(_)) = place.root
                    && self.read_keeping_reference(source)?.as_array().is_some()
                {
                    self.raise(Level::NOTICE, "Attempting to set reference to non referenceable value")?;
                }
                self.path(place).and_then(|path| self.reference_to_path(&path))?.into()
            }
            Op::BindRef { ref place, reference, .. } => {
                let (path, value) = (self.written_path(place)?, self.read_keeping_reference(reference)?);
                match value.as_reference() {
                    Some(reference) => {
                        self.bind_path(&path, reference.clone())?;
                        // The result is what the reference holds once the old value's destructor has run.
                        self.safepoint()?;
                        reference.get()
                    }

                    None => self
                        .raise(Level::NOTICE, "Only variables should be assigned by reference")
                        .and_then(|()| self.assign_path(&path, value))?,
                }
            }
            Op::Unset { ref place } => self.path(place).and_then(|path| self.unset_path(&path))?.into(),
            Op::BindStatic { local, index, target } => return jump_if(self.bind_static(local, index, None), target),
            Op::InitStatic { local, index, value } => {
                self.read(value).map(|value| self.bind_static(local, index, Some(value)))?.into()
            }

            Op::NewArray { ref items, .. } => {
                let mut array = Array::with_capacity(items.len());
                items.iter().try_for_each(|&item| self.read_item(&mut array, item))?;
                array.into()
            }
            Op::ArrayAdd { array, item } => self.extend_literal(array, |vm, array| vm.read_item(array, item))?.into(),
            Op::ArraySpread { array, src } => {
                let source = self.read(src)?;
                self.extend_literal(array, |vm, array| vm.spread_items(array, &source))?.into()
            }

            Op::IterStart { iterator, src, by_reference } => return self.start_loop(iterator, src, by_reference),
            Op::IterNext { iterator, value, key, by_reference, body } => {
                return self.continue_loop(iterator, value, key, by_reference, body);
            }
            Op::IterEnd { iterator } => self.take_temp(iterator),

            Op::InitFunction { callee, name, fallback } => {
                let (name, fallback) =
                    (self.constant_name(name).clone(), fallback.map(|name| self.constant_name(name).clone()));
                let function = self.function_callee(&name, fallback.as_ref())?;
                return self.prepare_call(callee, &Callable::of_static(function, None), FrameFlags::empty());
            }
            Op::InitMethod { callee, object, name } => {
                let (name, object) = (self.read(name)?, self.read(object)?);
                let method = self.method_callee(&object, &name)?;
                return self.prepare_call(callee, &method, FrameFlags::empty());
            }
            Op::InitStaticMethod { callee, class, name } => {
                let forwards = matches!(class, ClassExpr::SelfClass | ClassExpr::Parent);
                let (class, name) = (self.class(class)?, self.read(name)?);
                let method = self.static_callee(class, &name, forwards)?;
                return self.prepare_call(callee, &method, FrameFlags::empty());
            }
            Op::InitDynamic { callee, target } => {
                let target = self.read(target).and_then(|target| self.dynamic_callee(&target))?;
                return self.prepare_call(callee, &target, FrameFlags::DYNAMIC);
            }
            Op::InitNew { callee, class } => {
                let header = self.class(class).and_then(|class| self.constructor_header(class))?;
                self.stack.define_header(self.callee_at(callee), header);
                Value::NULL
            }
            Op::InitParentHook { callee, property, hook } => {
                let hook = self.parent_hook(&self.constant_name(property).clone(), hook)?;
                return self.prepare_call(callee, &hook, FrameFlags::empty());
            }
            Op::Argument { callee, position, ref place, .. } => {
                let by_reference = self.wants_reference(self.callee_at(callee), position)?;
                if !by_reference && place.steps.contains(&Step::Append) {
                    return Err(Error::error("Cannot use [] for reading"));
                }
                let path = self.path(place)?;
                if by_reference { self.reference_to_path(&path)?.into() } else { self.read_path(path)? }
            }
            Op::AddArgument { callee, name, value, is_call_result } => {
                let (name, value) =
                    (name.map(|name| self.constant_name(name).clone()), self.read_keeping_reference(value)?);
                self.add_argument(self.callee_at(callee), name, value, Origin::of(is_call_result))?.into()
            }
            Op::SpreadArguments { callee, src } => {
                let (callee, source) = (self.callee_at(callee), self.read(src)?);
                let variable = match src {
                    Operand::Local(local) if self.stack.at(callee).function().by_reference != 0 => {
                        Some(self.reference_at(&self.local_target(local))?)
                    }
                    _ => None,
                };
                self.spread_arguments(callee, source, variable)?.into()
            }
            Op::Call { callee, arguments, .. } => {
                return self.start_call(callee, arguments).and_then(|result| self.entered(result));
            }
            Op::MakeCallable { callee, .. } => {
                let callable = self.stack.take_header(self.callee_at(callee)).to_callable();
                self.closure_of(callable)?.into()
            }
            Op::MakeClosure { index, .. } => self.make_closure(index)?.into(),
            Op::Include { kind, src, .. } => {
                let operand = self.read_name(src)?;
                return self.start_include(kind, &operand, FrameFlags::empty()).and_then(|result| self.entered(result));
            }

            Op::JumpIfPassed { parameter, target } => {
                return jump_if(!self.stack.register(self.stack.id(), parameter.0 as usize).is_undef(), target);
            }
            Op::CheckParameter { parameter } => self.check_parameter(function, parameter.0 as usize)?.into(),
            Op::CheckReturn { src, .. } => {
                self.read_keeping_reference(src).and_then(|value| self.check_return(value))?
            }
            Op::MissingReturn => return Err(self.wrong_return("none")),
            Op::Return { src } => return self.read(src).and_then(|value| self.leave(value)),
            Op::ReturnRef { src } => {
                return self.read_keeping_reference(src).and_then(|value| self.leave_with_reference(value));
            }

            Op::StartGenerator => return self.start_generator(),
            Op::Yield { key, value, .. } => {
                let yielded = value.map(|value| self.read_keeping_reference(value)).transpose()?;
                if function.decl.returns_reference
                    && yielded.as_ref().is_some_and(|value| value.as_reference().is_none())
                {
                    self.raise(Level::NOTICE, "Only variable references should be yielded by reference")?;
                }
                let key = key.map(|key| self.read(key)).transpose()?;
                return self.yield_value(key, yielded.into());
            }
            Op::YieldFrom { src, .. } => return self.read(src).and_then(|source| self.yield_from(source)),

            Op::Throw { src } => {
                return Err(match self.read(src)?.into_object() {
                    Some(exception) if self.class_of(&exception).protocols().is_throwable => Error::thrown(exception),
                    Some(_) => Error::error("Cannot throw objects that do not implement Throwable"),
                    None => Error::error("Can only throw objects"),
                });
            }
            Op::Rethrow { src } => {
                return Err(self.read(src)?.into_object().map_or_else(|| Error::new(Cause::Destroying), Error::thrown));
            }
            Op::BeginSilence { saved } => {
                let level = self.begin_silence();
                self.define_temp(saved, level);
                Value::NULL
            }
            Op::EndSilence { saved } => {
                let level = self.take_temp(saved).as_int().unwrap_or(0);
                self.end_silence(level);
                Value::NULL
            }

            Op::DeclareFunction { index } => {
                self.declare_function(&function.decl.code.functions[index as usize])?.into()
            }
            Op::DeclareClass { index } => self.declare_unless_hoisted(index)?.into(),
            Op::DeclareConstant { name, value, ref attributes } => {
                let (name, value) = (self.constant_name(name).clone(), self.read(value)?);
                self.define_constant(&name, value, attributes.clone())?.into()
            }
            Op::Tick { every } => self.tick(every)?.into(),
        };
        self.complete(result)
    }

    /// In an array, which drops them in PHP's order.
    #[inline(always)]
    fn read_both(&mut self, left: Operand, right: Operand) -> Result<[Value; 2]> {
        Ok([self.read(left)?, self.read(right)?])
    }

    fn read_condition(&mut self, operand: Operand) -> Result<bool> {
        self.read(operand).and_then(|value| self.to_bool(&value))
    }

    /// The path of a place that is about to be replaced.
    fn written_path(&mut self, place: &Place) -> Result<crate::place::Path> {
        let path = self.path(place)?;
        match (&path.start, place.root) {
            (Start::Variable(_, name, Scope::Current), Root::Variable { .. })
                if *name == "this" && path.steps.is_empty() =>
            {
                Err(Error::error("Cannot re-assign $this"))
            }
            _ => Ok(path),
        }
    }

    fn read_item(&mut self, array: &mut Array, item: Item) -> Result<()> {
        let (value, key) = (self.read_keeping_reference(item.value)?, item.key.map(|key| self.read(key)).transpose()?);
        self.add_item(array, key.as_ref(), value)
    }

    fn extend_literal(&mut self, temp: Temp, extend: impl FnOnce(&mut Vm, &mut Array) -> Result<()>) -> Result<()> {
        let mut array = self.take_temp(temp).into_array().unwrap_or_default();
        let outcome = extend(self, &mut array);
        self.define_temp(temp, array);
        outcome
    }

    fn unhandled_match(&self, value: &Value) -> Error {
        let is_enum = |object| self.class_of(object).kind() == hathi_bytecode::ClassKind::Enum;
        let has_text =
            value.as_array().is_none() && value.as_resource().is_none() && value.as_object().is_none_or(is_enum);
        let is_hidden = self.ini_flag("zend.exception_ignore_args")
            || value.as_str().is_some() && self.ini_int("zend.exception_string_param_max_len") == 0;
        let case =
            if has_text && !is_hidden { self.brief(value) } else { format!("of type {}", self.type_name(value)) };
        Error::exception("UnhandledMatchError", format!("Unhandled match case {case}"))
    }

    fn prepare_call(&mut self, callee: Temp, callable: &Callable, flags: FrameFlags) -> Result<Next> {
        self.stack.define_header(self.callee_at(callee), Frame::of(callable, flags));
        Ok(Next::Advance)
    }

    /// Gives the result of a pending call, or else pushes its frame.
    pub(super) fn start_call(&mut self, callee: Temp, given: Given) -> Result<Option<Value>> {
        let id = self.callee_at(callee);
        let header = self.stack.take_header(id);
        let function = header.function_ref();
        let arguments = match given {
            Given::Positional { count, call_results } => {
                let mut arguments = Arguments::of((0..count as usize).map(|register| self.stack.take(id, register)));
                for (index, argument) in
                    arguments.positional.iter_mut().enumerate().filter(|_| function.by_reference != 0)
                {
                    *argument = self.pass(
                        &function,
                        index,
                        argument.take(),
                        Origin::of(index < 32 && call_results >> index & 1 != 0),
                    )?;
                }
                arguments
            }
            Given::Collected => Arguments::bind(
                (!header.is_magic()).then_some(&function),
                &self.stack.take(id, 0).into_array().unwrap_or_default(),
            )?,
        };

        self.safepoint()?;
        self.invoke(header, arguments)
    }

    /// Goes on in a frame that was just pushed, or else with the result.
    pub(super) fn entered(&mut self, result: Option<Value>) -> Result<Next> {
        result.map_or(Ok(Next::Resume), |result| self.complete_call(result))
    }

    /// Binds a `static` variable, first giving it `initial` if it has no value. Says whether it has one.
    fn bind_static(&mut self, local: hathi_bytecode::Local, index: u32, initial: Option<Value>) -> bool {
        let index = i64::from(index);
        let find = |vm: &Vm, new: Option<Ref>| {
            let (frame, find) = (vm.stack.frame(), |statics: &mut Array| {
                statics.extend(new.map(|reference| (index, reference)));
                statics.get(index).map(|reference| reference.to_value())
            });
            match frame.closure().filter(|_| frame.function().is_closure()) {
                Some(closure) => find(&mut closure.state_mut::<crate::classes::Closure>().statics),
                None => find(&mut frame.function().statics.borrow_mut()),
            }
        };
        let reference = find(self, None).or_else(|| {
            let new = self.new_static(index, initial?);
            find(self, Some(new))
        });
        reference.map(|reference| *self.stack.register_mut(self.stack.id(), local.0 as usize) = reference).is_some()
    }
}
