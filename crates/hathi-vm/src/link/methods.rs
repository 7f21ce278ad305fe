//! Declaring and inheriting methods.

use std::rc::Rc;

use hathi_bytecode::Modifiers;

use super::obligations::Obligation;
use super::signature::Signature;
use super::{Draft, enums, folded, narrowed_access};
use crate::{ClassRef, Function, FunctionRef, Result};

pub(super) fn is_constructor(method: &Function) -> bool {
    method.name.eq_ignore_ascii_case(b"__construct")
}

/// The method whose signature binds an override of `method`, if any does.
pub(super) fn binding_signature(method: &FunctionRef) -> Option<&FunctionRef> {
    if is_constructor(method) {
        return [Some(method), method.prototype.get()].into_iter().flatten().find(|method| method.is_abstract());
    }
    (method.is_abstract() || !method.modifiers.contains(Modifiers::PRIVATE)).then_some(method)
}

impl Draft {
    pub(super) fn declare_methods(&mut self) -> Result<()> {
        let class = self.class;
        for decl in &class.decl.methods {
            self.methods.insert(folded(&decl.name), Rc::new(Function::new(decl.clone(), Some(class))));
        }
        self.declare_builtin_methods(enums::methods_of(&class.decl))
    }

    pub(super) fn declare_builtin_methods(&mut self, defs: &'static [crate::builtin::FunctionDef]) -> Result<()> {
        for def in defs {
            let method = Function::from_builtin(def, Some(self.class));
            let key = folded(&method.name);
            if self.methods.insert(key.clone(), Rc::new(method)).is_some() {
                return Err(self.fatal(format!("Cannot redeclare {}::{key}()", self.class)));
            }
        }
        Ok(())
    }

    /// Takes on the methods of the parent or of an interface.
    pub(super) fn inherit_methods(&mut self, from: ClassRef) -> Result<()> {
        for (key, inherited) in from.methods.iter() {
            match self.methods.get_str(key).cloned() {
                None => drop(self.methods.insert(key.clone(), inherited.clone())),
                Some(method) if Rc::ptr_eq(&method, inherited) => {}
                Some(method) => self.override_method(&method, inherited)?,
            }
        }
        Ok(())
    }

    /// Checks a method or a hook against the one that it overrides or implements.
    pub(super) fn override_method(&mut self, method: &FunctionRef, overridden: &FunctionRef) -> Result<()> {
        let binding = binding_signature(overridden);
        if binding.is_none() && !is_constructor(overridden) {
            return Ok(());
        }
        let signature = Signature::of(method, self.class);
        signature.check_modifiers(&Signature::of(overridden, self.class), self.class)?;
        let Some(binding) = binding else { return Ok(()) };
        let required = Signature::of(binding, self.class);
        if let Some(rule) =
            narrowed_access(method.modifiers, overridden.modifiers, || format!("class {}", required.owner))
        {
            return Err(signature.fatal(format!("Access level to {method}() {rule}"), self.class));
        }
        if method.scope == Some(self.class) {
            method.prototype.get_or_init(|| binding.prototype.get().unwrap_or(binding).clone());
        }
        self.obligations.push(Obligation::Method { class: self.class, signature, required });
        Ok(())
    }
}
