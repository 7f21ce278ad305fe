//! How the general executor reads operands and stores results.

use hathi_bytecode::{ClassExpr, Code, ConstId, Dst, Fetch, Local, Operand, Place, Root, Scope, Step, Temp};
use hathi_heap::{Str, Value, View};

use super::Next;
use crate::builtin::Outcome;
use crate::place::{Access, Anchor, Path, Start, Target};
use crate::stack::FrameId;
use crate::variables::Home;
use crate::{ClassRef, Error, Result, Vm};

impl Vm {
    #[inline]
    pub(super) fn code(&self) -> &Code {
        &self.stack.frame().function().decl.code
    }

    pub(crate) fn constant_name(&self, id: ConstId) -> &Str {
        self.code().constants[id.0 as usize].as_str().expect("a name is a string")
    }

    #[inline]
    pub(super) fn register_of(&self, temp: Temp) -> usize {
        self.code().locals.len() + temp.0 as usize
    }

    /// The header that starts at a temporary.
    pub(super) fn callee_at(&self, temp: Temp) -> FrameId {
        self.stack.id().at_register(self.register_of(temp))
    }

    #[inline]
    pub(super) fn take_temp(&mut self, temp: Temp) -> Value {
        self.stack.take(self.stack.id(), self.register_of(temp))
    }

    #[inline]
    pub(super) fn define_temp(&mut self, temp: Temp, value: impl Into<Value>) {
        self.stack.define(self.stack.id(), self.register_of(temp), value.into());
    }

    /// The operand's value, never a reference.
    #[inline(always)]
    pub(super) fn read(&mut self, operand: Operand) -> Result<Value> {
        self.read_keeping_reference(operand).map(Value::unref)
    }

    /// The operand's value; a temporary's may be a reference.
    #[inline(always)]
    pub(super) fn read_keeping_reference(&mut self, operand: Operand) -> Result<Value> {
        let value = self.read_quietly(operand);
        if value.is_undef() { self.read_undefined(operand).into_result() } else { Ok(value) }
    }

    #[cold]
    fn read_undefined(&mut self, operand: Operand) -> Outcome {
        Outcome::of(|| match operand {
            Operand::Local(local) => {
                let name = self.code().locals[local.0 as usize].clone();
                self.warn_undefined_variable(Scope::Current, &name).map(Value::from)
            }
            Operand::This => self.require_this().map(Value::from),
            _ => Ok(Value::UNDEF),
        })
    }

    /// As [`Vm::read_keeping_reference`], but what is undefined stays so.
    #[inline]
    pub(super) fn read_quietly(&mut self, operand: Operand) -> Value {
        let id = self.stack.id();
        match operand {
            Operand::Local(local) => self.stack.register(id, local.0 as usize).deref_value(),
            Operand::Temp(temp) => self.take_temp(temp),
            Operand::Peek(temp) => self.stack.register(id, self.register_of(temp)).clone(),
            Operand::Const(constant) => self.code().constants[constant.0 as usize].clone(),
            Operand::This => self.stack.frame().this_value().clone(),
        }
    }

    /// The operand's value, which is left where it is.
    pub(super) fn peek_operand(&self, operand: Operand) -> Value {
        match operand {
            Operand::Temp(temp) | Operand::Peek(temp) => {
                self.stack.register(self.stack.id(), self.register_of(temp)).deref_value()
            }
            Operand::Local(local) => self.stack.register(self.stack.id(), local.0 as usize).deref_value(),
            Operand::Const(_) | Operand::This => Value::UNDEF,
        }
    }

    /// What a fetch in this mode starts from.
    #[inline(always)]
    pub(super) fn read_base(&mut self, operand: Operand, mode: Fetch) -> Result<Value> {
        if mode.is_quiet() && operand != Operand::This {
            Ok(self.read_quietly(operand).unref())
        } else {
            self.read(operand)
        }
    }

    pub(super) fn read_name(&mut self, operand: Operand) -> Result<Str> {
        let name = self.read(operand)?;
        self.to_str(&name)
    }

    pub(super) fn local_target(&self, local: Local) -> Target {
        Target::at(Anchor::Variable(Home::Register(Scope::Current, self.stack.id(), local.0 as usize)))
    }

    #[inline]
    pub(super) fn write(&mut self, dst: Dst, value: Value) -> Result<()> {
        match dst {
            Dst::Temp(temp) => self.define_temp(temp, value),
            Dst::Local(local) => {
                let register = self.stack.register_mut(self.stack.id(), local.0 as usize);
                match register.as_reference().cloned() {
                    Some(reference) => self.assign(&reference, value.unref())?,
                    None => *register = value.unref(),
                }
            }
            Dst::Discard => {}
        }
        Ok(())
    }

    /// Ends the current instruction with this result.
    #[inline]
    pub(crate) fn complete(&mut self, result: impl Into<Value>) -> Result<Next> {
        let frame = self.stack.frame();
        self.write(frame.function().prepared().dst(frame.label()), result.into()).map(|()| Next::Advance)
    }

    pub(super) fn path(&mut self, place: &Place) -> Result<Path> {
        let start = match place.root {
            Root::Local(local) => {
                let register = local.0 as usize;
                Start::Variable(
                    Home::Register(Scope::Current, self.stack.id(), register),
                    self.code().locals[register].clone(),
                    Scope::Current,
                )
            }
            Root::Value(operand) => Start::Value(self.read_keeping_reference(operand)?),
            Root::Static { class, name } => Start::Static(self.class(class)?, self.read_name(name)?),
            Root::Variable { scope, name } => match (self.read_name(name)?, self.this()) {
                (name, Some(this)) if scope == Scope::Current && name == "this" && !place.steps.is_empty() => {
                    Start::Value(this.into())
                }
                (name, _) => Start::Variable(self.home(scope, &name), name, scope),
            },
        };
        let mut path = Path { start, steps: Default::default() };
        for &step in &place.steps {
            path.steps.push(match step {
                Step::Dim(key) => Access::Dim(Some(self.read(key)?)),
                Step::Append => Access::Dim(None),
                Step::Property(name) => Access::Property(self.read(name)?),
            });
        }
        Ok(path)
    }

    fn class_scope(&self, keyword: &str) -> Result<ClassRef> {
        let class = if keyword == "static" { self.called_class() } else { self.stack.frame().function().scope };
        class.ok_or_else(|| Error::error(format!("Cannot access \"{keyword}\" when no class scope is active")))
    }

    pub(crate) fn parent_class(&self) -> Result<ClassRef> {
        self.class_scope("parent")?
            .parent
            .ok_or_else(|| Error::error("Cannot access \"parent\" when current class scope has no parent"))
    }

    /// The class, autoloaded if need be.
    pub(super) fn class(&mut self, class: ClassExpr) -> Result<ClassRef> {
        match self.class_or_name(class)? {
            Ok(class) => Ok(class),
            Err(name) => self.class_named(&name, false)?.map_or_else(|| self.require_class(&name), Ok),
        }
    }

    /// The class if the expression gives it outright, or else its name.
    pub(super) fn class_or_name(&mut self, class: ClassExpr) -> Result<Result<ClassRef, Str>> {
        Ok(Ok(match class {
            ClassExpr::Named(name) => return Ok(Err(self.constant_name(name).clone())),
            ClassExpr::SelfClass => self.class_scope("self")?,
            ClassExpr::Parent => self.parent_class()?,
            ClassExpr::Static => self.class_scope("static")?,
            ClassExpr::Anonymous(index) => self.declare_class(&self.code().classes[index as usize].clone())?,
            ClassExpr::Dynamic(operand) => match self.read(operand)?.view() {
                View::Object(object) => self.class_of(object),
                View::Str(name) if name.eq_ignore_ascii_case(b"self") => self.class_scope("self")?,
                View::Str(name) if name.eq_ignore_ascii_case(b"parent") => self.parent_class()?,
                View::Str(name) if name.eq_ignore_ascii_case(b"static") => self.class_scope("static")?,
                View::Str(name) => return Ok(Err(name.clone())),
                _ => return Err(Error::error("Class name must be a valid object or a string")),
            },
        }))
    }
}
