//! Declaring and inheriting class constants.

use hathi_bytecode::{ClassKind, Modifiers};

use super::obligations::Obligation;
use super::traits::{SameValue, same_type};
use super::{Draft, VISIBILITY, narrowed_access, title};
use crate::class::ClassConstant;
use crate::{ClassRef, Result};

impl Draft {
    /// Adds the class's own constants, and its traits'.
    pub(super) fn declare_constants(&mut self) -> Result<()> {
        let class = self.class;
        for decl in &class.decl.constants {
            self.constants.insert(decl.name.clone(), ClassConstant::new(decl.clone(), class));
        }
        for (index, &used) in class.traits.iter().enumerate() {
            for (name, constant) in used.constants.iter() {
                let Some(&existing) = self.constants.get_str(name) else {
                    self.constants.insert(name.clone(), ClassConstant::new(constant.decl.clone(), class));
                    continue;
                };
                let is_own = class.decl.constants.iter().any(|own| own.name == *name);
                let first =
                    class.traits[..index].iter().find(|other| !is_own && other.constants.get_str(name).is_some());
                let (old, new) = (&existing.decl, &constant.decl);
                let same = SameValue {
                    definers: (first.copied().unwrap_or(class), used),
                    member: format!("constant ({name})"),
                    values: [Some(old.value.clone()), Some(new.value.clone())],
                };
                let compared = VISIBILITY | Modifiers::FINAL;
                if old.modifiers & compared != new.modifiers & compared || !same_type(old.ty.as_ref(), new.ty.as_ref())
                {
                    return Err(same.conflict(class));
                }
                self.same_values.push(same);
            }
        }
        Ok(())
    }

    /// Takes on the constants of the parent or of an interface.
    pub(super) fn inherit_constants(&mut self, from: ClassRef) -> Result<()> {
        for (name, &inherited) in from.constants.iter() {
            match self.constants.get_str(name) {
                _ if inherited.decl.modifiers.contains(Modifiers::PRIVATE) => {}
                None => drop(self.constants.insert(name.clone(), inherited)),
                Some(constant) if constant.class == inherited.class => {}
                Some(constant) => self.override_constant(constant, inherited)?,
            }
        }
        Ok(())
    }

    fn override_constant(
        &mut self,
        constant: &'static ClassConstant,
        overridden: &'static ClassConstant,
    ) -> Result<()> {
        let (class, name, owner, base) = (self.class, &constant.decl.name, constant.class, overridden.class);
        if overridden.is_final() {
            return Err(self.fatal(format!("{owner}::{name} cannot override final constant {base}::{name}")));
        }
        if owner != class && base.kind() == ClassKind::Interface {
            let kind = title(class.kind());
            return Err(self.fatal(format!(
                "{kind} {class} inherits both {owner}::{name} and {base}::{name}, which is ambiguous"
            )));
        }
        let described = || format!("{} {base}", base.kind_name());
        if let Some(rule) = narrowed_access(constant.decl.modifiers, overridden.decl.modifiers, described) {
            return Err(self.fatal(format!("Access level to {class}::{name} {rule}")));
        }
        let Some(required) = &overridden.decl.ty else { return Ok(()) };
        let complaint =
            move || format!("Type of {owner}::{name} must be compatible with {base}::{name} of type {required}");
        let Some(ty) = constant.decl.ty.clone() else { return Err(self.fatal(complaint())) };
        let (sub, sup) = ((ty, owner), (required.clone(), base));
        self.obligations.push(Obligation::Subtype { class, sub, sup, complaint: std::rc::Rc::new(complaint) });
        Ok(())
    }
}
