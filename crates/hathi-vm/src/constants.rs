//! Evaluating constant expressions, and reading global and class constants.

use std::rc::Rc;

use hathi_bytecode::{ClassKind, Initializer, Modifiers};
use hathi_heap::{Shown, Str, Value};

use crate::{Callable, ClassConstant, ClassRef, Constant, Error, Function, Level, Result, TypeCheck, Vm};

impl Vm {
    /// Runs a constant expression in a class's scope.
    pub fn evaluate(&mut self, initializer: &Initializer, scope: Option<ClassRef>) -> Result<Value> {
        match initializer {
            Initializer::Value(value) => Ok(value.clone()),
            Initializer::Code { function, .. } => {
                let function = Rc::new(Function::new(function.clone(), scope));
                self.call(&Callable::of_static(function, scope), [])
            }
        }
    }

    /// A global constant's value, after any deprecation message.
    pub fn use_constant(&mut self, constant: &Constant) -> Result<Value> {
        if let Some(note) = constant.builtin.and_then(|def| def.deprecated) {
            self.raise(Level::DEPRECATED, format!("Constant {} is deprecated{note}", constant.name))?;
        }
        self.report_deprecated(&constant.attributes, None, || format!("Constant {}", constant.name))?;
        Ok(constant.value.clone())
    }

    /// `class::name` as code in `scope` sees it.
    pub fn find_class_constant(
        &mut self,
        class: ClassRef,
        name: &[u8],
        scope: Option<ClassRef>,
    ) -> Result<&'static ClassConstant> {
        let shown = Shown(name);
        let &constant =
            class.constants.get(name).ok_or_else(|| Error::error(format!("Undefined constant {class}::{shown}")))?;
        let modifiers = constant.decl.modifiers;
        if !constant.class.shows(modifiers, constant.class, scope) {
            return Err(Error::error(format!(
                "Cannot access {} constant {class}::{shown}",
                modifiers.visibility_name()
            )));
        }
        if class.kind() == ClassKind::Trait {
            return Err(Error::error(format!("Cannot access trait constant {class}::{shown} directly")));
        }
        Ok(constant)
    }

    /// A class constant's value, after any deprecation message.
    pub fn use_class_constant(&mut self, constant: &'static ClassConstant) -> Result<Value> {
        let subject = || {
            let kind = if constant.decl.is_case { "Enum case" } else { "Constant" };
            format!("{kind} {}::{}", constant.class, constant.decl.name)
        };
        if let Some(note) = constant.builtin_deprecation() {
            self.raise(Level::DEPRECATED, format!("{} is deprecated{note}", subject()))?;
        }
        self.report_deprecated(&constant.decl.attributes, Some(constant.class), subject)?;
        self.class_constant_value(constant)
    }

    /// A class constant's value, or an enum case's object, computed on first use.
    pub fn class_constant_value(&mut self, constant: &'static ClassConstant) -> Result<Value> {
        if let Some(value) = constant.value.get() {
            return Ok(value.clone());
        }
        let value = self.compute_class_constant(constant)?;
        if let Some(kept) = &mut self.kept {
            kept.declarations.note_evaluated(constant);
        }
        Ok(constant.value.get_or_init(|| value).clone())
    }

    fn compute_class_constant(&mut self, constant: &ClassConstant) -> Result<Value> {
        let (class, decl) = (constant.class, &constant.decl);
        let value = self.evaluate(&decl.value, Some(class))?;
        if decl.is_case {
            return self.make_enum_case(class, &decl.name, value);
        }
        let Some(ty) = &decl.ty else { return Ok(value) };
        let check = TypeCheck::new(ty.clone(), Some(class));
        self.coerce(&value, &check, true, Some(class))?.ok_or_else(|| {
            let given = self.type_name(&value);
            Error::type_error(format!("Cannot assign {given} to class constant {class}::{} of type {ty}", decl.name))
        })
    }

    fn make_enum_case(&mut self, class: ClassRef, name: &Str, value: Value) -> Result<Value> {
        let case = self.allocate_blank(class);
        case.set(0, name.clone());
        if class.decl.backing_type.is_some() {
            case.replace(1, value);
        }
        Ok(case.into())
    }
}

impl ClassConstant {
    pub fn builtin_deprecation(&self) -> Option<&'static crate::builtin::Deprecation> {
        self.class.builtin?.constants.iter().find(|def| def.name.as_bytes() == &*self.decl.name)?.deprecated
    }

    pub fn is_final(&self) -> bool {
        self.decl.modifiers.contains(Modifiers::FINAL)
    }
}
