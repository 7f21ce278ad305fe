//! The instructions that declare things, or name constants and classes.

use std::rc::Rc;

use hathi_bytecode::{ClassExpr, ClassKind, ConstId};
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

    pub(super) fn class_constant(&mut self, class: ClassRef, name: &Value) -> Result<Value> {
        let refusal =
            || Error::type_error(format!("Cannot use value of type {} as class constant name", self.type_name(name)));
        let name = name.as_str().ok_or_else(refusal)?;
        if name.eq_ignore_ascii_case(b"class") {
            return Ok(Value::from(&class.name));
        }
        let constant = self.find_class_constant(class, name, self.scope())?;
        if class.kind() == ClassKind::Enum {
            self.check_enum(class)?;
        }
        self.use_class_constant(constant)
    }

    /// `class::class`
    pub(super) fn class_name(&mut self, class: ClassExpr) -> Result<Value> {
        let scope = self.stack.frame().function().scope;
        let refuse = |keyword: &str, reason: &str| Err(Error::error(format!("Cannot use \"{keyword}\" when {reason}")));
        let class = match (class, scope) {
            (ClassExpr::Named(name), _) => return Ok(self.constant_name(name).into()),
            (ClassExpr::SelfClass, None) => return refuse("self", "no class scope is active"),
            (ClassExpr::Parent, None) => return refuse("parent", "no class scope is active"),
            (ClassExpr::Static, None) => return refuse("static", "no class scope is active"),
            (ClassExpr::Parent, Some(scope)) if scope.parent.is_none() => {
                return refuse("parent", "current class scope has no parent");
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
        let outcome =
            functions.iter().try_for_each(|(function, arguments)| self.call_with(function, arguments).map(drop));
        self.tick_functions.splice(0..0, functions);
        outcome
    }
}
