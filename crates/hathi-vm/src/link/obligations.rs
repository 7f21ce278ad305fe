//! Checks of types, which may have to wait until more classes are loaded.

use std::rc::Rc;

use hathi_bytecode::Type;
use hathi_heap::Str;

use super::signature::{Fit, Signature};
use super::variance::{Scoped, Verdict};
use super::{Linking, fatal_in, find_attribute};
use crate::{ClassRef, Error, Result, Vm};

#[derive(Clone)]
pub(super) enum Obligation {
    /// In `class`, a method must be able to stand in for another.
    Method { class: ClassRef, signature: Signature, required: Signature },
    /// In `class`, one type must be a subtype of another, or else this is the complaint.
    Subtype { class: ClassRef, sub: (Type, ClassRef), sup: (Type, ClassRef), complaint: Rc<dyn Fn() -> String> },
}

impl Obligation {
    fn fit(&self, vm: &mut Vm, missing: &mut Vec<Str>) -> Fit {
        match self {
            Obligation::Method { signature, required, .. } => signature.fit(required, vm, missing),
            Obligation::Subtype { sub, sup, .. } => {
                Fit::Is(vm.is_subtype(Scoped(&sub.0, sub.1), Scoped(&sup.0, sup.1), missing))
            }
        }
    }

    pub fn is_undecided(&self, vm: &mut Vm) -> bool {
        matches!(self.fit(vm, &mut Vec::new()), Fit::Is(Verdict::Undecided))
    }

    /// Whether it is met whatever else a program declares.
    pub fn is_evident(&self, vm: &mut Vm) -> bool {
        let (fit, needs) = vm.noting(|vm| self.fit(vm, &mut Vec::new()));
        matches!(fit, Fit::Is(Verdict::Yes)) && needs.is_empty()
    }

    /// Reports a breach. If it is undecided, returns the classes that would decide it.
    fn settle(&self, vm: &mut Vm) -> Result<Option<Vec<Str>>> {
        let mut missing = Vec::new();
        match (self.fit(vm, &mut missing), self) {
            (Fit::Is(Verdict::No), _) => return Err(self.breach(None)),
            (Fit::Is(Verdict::Undecided), _) => return Ok(Some(missing)),
            (Fit::Deprecated, Obligation::Method { class, signature, required })
                if find_attribute(&signature.method.decl.attributes, "ReturnTypeWillChange").is_none() =>
            {
                let message = format!(
                    "Return type of {signature} should either be compatible with {required}, or the \
                     #[\\ReturnTypeWillChange] attribute should be used to temporarily suppress the notice"
                );
                let (file, line) = signature.location(class);
                vm.deprecate_while_linking(message, file, line)?;
            }
            _ => {}
        }
        Ok(None)
    }

    fn breach(&self, unavailable: Option<&Str>) -> Error {
        match self {
            Obligation::Subtype { class, complaint, .. } => fatal_in(&class.decl, complaint()),
            Obligation::Method { class, signature, required } => {
                let message = match unavailable {
                    None => format!("Declaration of {signature} must be compatible with {required}"),
                    Some(name) => format!(
                        "Could not check compatibility between {signature} and {required}, because class {name} is not available"
                    ),
                };
                signature.fatal(message, class)
            }
        }
    }
}

impl Vm {
    /// Settles what can be settled now, and returns the rest.
    pub(super) fn settle_without_loading(&mut self, obligations: Vec<Obligation>) -> Result<Vec<Obligation>> {
        let mut undecided = Vec::new();
        for obligation in obligations {
            if let Some(missing) = obligation.settle(self)? {
                let wanted = &mut self.state::<Linking>().wanted;
                for name in missing {
                    if !wanted.contains(&name) {
                        wanted.push_back(name);
                    }
                }
                undecided.push(obligation);
            }
        }
        Ok(undecided)
    }

    pub(super) fn settle_and_register(&mut self, class: ClassRef, undecided: Vec<Obligation>) -> Result<()> {
        let unsettled = &mut self.state::<Linking>().unsettled;
        let must_wait = !undecided.is_empty() || unsettled.iter().any(|(other, _)| class.is_a(other));
        unsettled.push((class, undecided));
        while must_wait && let Some(name) = self.state::<Linking>().wanted.pop_front() {
            if let Err(error) = self.load_class(&name) {
                return Err(self.escalate(error, class, &name));
            }
        }
        // Its supertypes come first, as they were pushed first.
        while let Some(at) = self.state::<Linking>().unsettled.iter().position(|(other, _)| class.is_a(other)) {
            let (settled, obligations) = self.state::<Linking>().unsettled.remove(at);
            for obligation in obligations {
                if let Some(missing) = obligation.settle(self)? {
                    return Err(obligation.breach(missing.first()));
                }
            }
            self.register_class(&settled.name, settled);
        }
        Ok(())
    }

    /// Other classes may rest on a half-linked one by now, so an exception cannot be caught.
    fn escalate(&mut self, error: Error, class: ClassRef, loading: &Str) -> Error {
        match self.catch(error).and_then(|exception| self.to_str(&exception.into())) {
            Ok(text) => {
                Error::fatal(format!("During inheritance of {class}, while autoloading {loading}: Uncaught {text}"))
            }
            Err(error) => error,
        }
    }
}
