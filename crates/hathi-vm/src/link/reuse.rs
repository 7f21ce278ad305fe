//! Linking a class again in a later program, which repeats only the checks that could come out differently.

use std::rc::Rc;

use hathi_bytecode::ClassDecl;

use super::hierarchy::Supertypes;
use super::obligations::Obligation;
use super::traits::SameValue;
use crate::{ClassRef, Vm};

/// A class with its members, and what is still to be checked about it.
#[derive(Clone)]
pub(crate) struct Linked {
    pub class: ClassRef,
    pub(super) obligations: Vec<Obligation>,
    pub(super) same_values: Vec<SameValue>,
    pub(super) must_verify: bool,
}

impl Vm {
    pub(super) fn linked_before(&mut self, decl: &Rc<ClassDecl>, supertypes: &Supertypes) -> Option<Linked> {
        let fits = |Linked { class, .. }: &Linked| {
            class.parent == supertypes.parent
                && *class.traits == *supertypes.traits
                && supertypes.interfaces.iter().all(|interface| class.interfaces.contains(interface))
        };
        Some(self.kept.as_mut()?.declarations.reuse_class(decl, fits)?.linked.clone())
    }

    /// Keeps a class that has just been given its members.
    pub(super) fn keep_linked(&mut self, linked: &Linked, is_verified: bool) {
        if self.kept.is_none() {
            return;
        }
        let mut linked = linked.clone();
        linked.obligations.retain(|obligation| !obligation.is_evident(self));
        // That interface is deprecated, which each program is told.
        linked.must_verify = !is_verified || linked.class.interfaces.iter().any(|other| other.name == "Serializable");
        if let Some(kept) = &mut self.kept {
            kept.declarations.keep_class(linked);
        }
    }
}
