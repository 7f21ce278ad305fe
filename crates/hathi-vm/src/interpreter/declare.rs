//! The instructions that declare things, or name constants and classes.

use std::rc::Rc;

use hathi_bytecode::{ClassExpr, ClassKind, ConstId, ConstantRole, FunctionKind, Operand};
use hathi_heap::Value;

use crate::{ClassRef, Constant, Error, Result, Vm};

impl Vm {
    pub(super) fn named_constant(&mut self, name: ConstId, fallback: Option<ConstId>) -> Result<Rc<Constant>> {
        for candidate in [name].into_iter().chain(fallback) {
            if let Some(constant) = self.find_constant(&self.constant_name(candidate).clone())? {
                return Ok(constant);
            }
        }
        Err(Error::error(format!("Undefined constant \"{}\"", self.constant_name(name))))
    }

    pub(super) fn class_constant(&mut self, written: ClassExpr, class: ClassRef, name: &Value) -> Result<Value> {
        let refusal =
            || Error::type_error(format!("Cannot use value of type {} as class constant name", self.type_name(name)));
        let name = name.as_str().ok_or_else(refusal)?;
        if name.eq_ignore_ascii_case(b"class") {
            return Ok(Value::from(&class.name));
        }
        let is_initializer = self.is_in_initializer();
        let shown = || if written == ClassExpr::SelfClass { "self".into() } else { class.to_string() };
        if is_initializer && class.constants.get(name).is_none() {
            return Err(Error::error(format!("Undefined constant {}::{name}", shown())));
        }
        let constant = self.find_class_constant(class, name, self.scope())?;
        if class.kind() == ClassKind::Enum {
            self.check_enum(class)?;
        }
        if !is_initializer || constant.value.get().is_some() {
            return self.use_class_constant(constant);
        }
        if constant.is_being_evaluated.replace(true) {
            return Err(Error::error(format!("Cannot declare self-referencing constant {}::{name}", shown())));
        }
        let value = self.use_class_constant(constant);
        constant.is_being_evaluated.set(false);
        value
    }

    fn is_in_initializer(&self) -> bool {
        self.stack.frame().function().decl.kind == FunctionKind::Initializer
    }

    /// Fails for what a constant expression may not read properties of, or make a closure of.
    pub(super) fn check_constant_operand(&mut self, src: Operand, role: ConstantRole) -> Result<()> {
        let refusal = match (role, src) {
            (ConstantRole::Callee, Operand::Peek(callee)) => {
                self.stack.at(self.callee_at(callee)).is_magic().then_some(
                    "Creating a callable for the magic __callStatic() method is not supported in constant expressions",
                )
            }
            (ConstantRole::Container, _) => {
                self.read_quietly(src).as_object().map(|_| "Cannot use [] on objects in constant expression")
            }
            _ => {
                let is_plain = self
                    .read_quietly(src)
                    .as_object()
                    .is_some_and(|object| self.class_of(object).kind() != ClassKind::Enum);
                is_plain.then_some("Fetching properties on non-enums in constant expressions is not allowed")
            }
        };
        refusal.map_or(Ok(()), |refusal| Err(Error::error(refusal)))
    }

    /// `class::class`
    pub(super) fn class_name(&mut self, class: ClassExpr) -> Result<Value> {
        let scope = self.stack.frame().function().scope;
        let refuse = |keyword: &str, reason: &str| Err(Error::error(format!("Cannot use \"{keyword}\" {reason}")));
        let no_scope =
            if self.stack.ids().nth(1).is_none() { "in the global scope" } else { "when no class scope is active" };
        let class = match (class, scope) {
            (ClassExpr::Named(name), _) => return Ok(self.constant_name(name).into()),
            (ClassExpr::SelfClass, None) => return refuse("self", no_scope),
            (ClassExpr::Parent, None) => return refuse("parent", no_scope),
            (ClassExpr::Static, None) => return refuse("static", no_scope),
            (ClassExpr::Parent, Some(scope)) if scope.parent.is_none() => {
                return refuse("parent", "when current class scope has no parent");
            }
            (ClassExpr::Dynamic(operand), _) => {
                let value = self.read(operand)?;
                let refusal = || Error::type_error(format!("Cannot use \"::class\" on {}", self.value_name(&value)));
                self.class_of(value.as_object().ok_or_else(refusal)?)
            }
            _ => self.class(class)?,
        };
        Ok(Value::from(&class.name))
    }

    pub(super) fn declare_unless_hoisted(&mut self, index: u32) -> Result<()> {
        let script = self.stack.frame().extras().and_then(|extras| extras.script.as_ref());
        if script.is_some_and(|script| script.hoisted.binary_search(&index).is_ok()) {
            return Ok(());
        }
        self.declare_class(&self.code().classes[index as usize].clone()).map(drop)
    }

    pub(super) fn tick(&mut self, every: u32) -> Result<()> {
        self.ticks += 1;
        if self.ticks < every {
            return Ok(());
        }
        self.ticks = 0;
        // A tick function's own statements do not call it again.
        let functions = std::mem::take(&mut self.tick_functions);
        let was_blocked = std::mem::replace(&mut self.fibers.is_switching_blocked, true);
        let outcome =
            functions.iter().try_for_each(|(function, arguments)| self.call_with(function, arguments).map(drop));
        self.fibers.is_switching_blocked = was_blocked;
        self.tick_functions.splice(0..0, functions);
        outcome
    }
}
