//! Subtyping, among classes that may not be loaded or linked yet.

use std::fmt;
use std::rc::Rc;

use hathi_bytecode::{ClassDecl, Modifiers, Type, TypeMask};
use hathi_heap::{Shown, Str};

use super::Linking;
use super::hierarchy::implied_interfaces;
use crate::{ClassRef, Vm};

/// An answer that may depend on a class which is not loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    No,
    Undecided,
    Yes,
}

impl From<bool> for Verdict {
    fn from(yes: bool) -> Verdict {
        if yes { Verdict::Yes } else { Verdict::No }
    }
}

impl Verdict {
    pub fn all(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
        Verdict::first(verdicts, Verdict::No, Verdict::Yes)
    }

    fn any(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
        Verdict::first(verdicts, Verdict::Yes, Verdict::No)
    }

    fn first(verdicts: impl IntoIterator<Item = Verdict>, decisive: Verdict, mut otherwise: Verdict) -> Verdict {
        for verdict in verdicts {
            if verdict == decisive {
                return decisive;
            } else if verdict == Verdict::Undecided {
                otherwise = verdict;
            }
        }
        otherwise
    }
}

/// A type, and the class that its `self`, `parent` and `static` refer to.
#[derive(Clone, Copy)]
pub(super) struct Scoped<'a>(pub &'a Type, pub ClassRef);

impl<'a> Scoped<'a> {
    fn resolve(self, name: &'a Str) -> &'a Str {
        match self.1.parent {
            _ if name.eq_ignore_ascii_case(b"self") => &self.1.name,
            Some(parent) if name.eq_ignore_ascii_case(b"parent") => &parent.name,
            _ => name,
        }
    }

    fn names(self) -> impl Iterator<Item = &'a Str> {
        self.0.classes.iter().flatten().map(move |name| self.resolve(name))
    }
}

impl fmt::Display for Scoped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |name: &Str| {
            let resolved = Scoped(self.0, self.1).resolve(name).clone();
            Shown(hathi_ops::up_to_nul(&resolved)).to_string()
        };
        f.write_str(&self.0.describe(&shown))
    }
}

/// A class as far as it is known.
enum Known {
    Linked(ClassRef),
    Declared(Rc<ClassDecl>),
}

impl Known {
    fn decl(&self) -> &Rc<ClassDecl> {
        match self {
            Known::Linked(class) => &class.decl,
            Known::Declared(decl) => decl,
        }
    }
}

impl Vm {
    /// Whether every value of `sub` is one of `sup`. If that is undecided, the classes that are not
    /// loaded are added to `missing`.
    pub(super) fn is_subtype(&mut self, sub: Scoped<'_>, sup: Scoped<'_>, missing: &mut Vec<Str>) -> Verdict {
        if sup.0.mask.contains(TypeMask::MIXED) {
            return (!sub.0.mask.contains(TypeMask::VOID)).into();
        }
        let mut added = sub.0.mask - sup.0.mask - TypeMask::WRITTEN_ITERABLE;
        if added.contains(TypeMask::STATIC) && self.admits(sup, sub, std::slice::from_ref(&sub.1.name)) == Verdict::Yes
        {
            added.remove(TypeMask::STATIC);
        }
        if !added.is_empty() {
            return (added == TypeMask::NEVER).into();
        }
        let verdict = Verdict::all(sub.0.classes.iter().map(|intersection| self.admits(sup, sub, intersection)));
        if verdict == Verdict::Undecided {
            missing.extend(sub.names().chain(sup.names()).filter(|name| self.known(name).is_none()).cloned());
        }
        verdict
    }

    /// Whether `sup` admits every object that is of all the classes in one intersection of `sub`.
    fn admits(&mut self, sup: Scoped<'_>, sub: Scoped<'_>, intersection: &[Str]) -> Verdict {
        let names = || intersection.iter().map(|name| sub.resolve(name));
        let by_keyword = Verdict::any(names().map(|name| self.keyword_admits(sup.0.mask, name, sub.1)));
        let by_class = sup.0.classes.iter().map(|required| {
            Verdict::all(
                required.iter().map(|base| Verdict::any(names().map(|name| self.is_subclass(name, sup.resolve(base))))),
            )
        });
        Verdict::any([by_keyword].into_iter().chain(by_class))
    }

    fn keyword_admits(&mut self, mask: TypeMask, name: &Str, scope: ClassRef) -> Verdict {
        let is_final = scope.decl.modifiers.contains(Modifiers::FINAL);
        let static_is_self = is_final && mask.contains(TypeMask::STATIC);
        if !static_is_self && !mask.intersects(TypeMask::OBJECT | TypeMask::CALLABLE) {
            return Verdict::No;
        }
        let Some(known) = self.known(name) else { return Verdict::Undecided };
        Verdict::from(
            mask.contains(TypeMask::OBJECT)
                || (mask.contains(TypeMask::CALLABLE) && known.decl().name == "Closure")
                || (static_is_self && Rc::ptr_eq(known.decl(), &scope.decl)),
        )
    }

    fn is_subclass(&mut self, name: &[u8], base: &[u8]) -> Verdict {
        if name.eq_ignore_ascii_case(base) {
            return Verdict::Yes;
        }
        let (Some(class), Some(base)) = (self.known(name), self.known(base)) else { return Verdict::Undecided };
        let (mut pending, mut seen) = (vec![class], Vec::new());
        while let Some(class) = pending.pop() {
            match class {
                Known::Linked(class) => {
                    if class
                        .lineage()
                        .chain(class.interfaces.iter().copied())
                        .any(|class| Rc::ptr_eq(&class.decl, base.decl()))
                    {
                        return Verdict::Yes;
                    }
                }
                Known::Declared(decl) if Rc::ptr_eq(&decl, base.decl()) => return Verdict::Yes,
                Known::Declared(decl) if !seen.contains(&decl.name) => {
                    seen.push(decl.name.clone());
                    pending.extend(decl.parent.iter().chain(&decl.interfaces).filter_map(|name| self.known(name)));
                    pending.extend(implied_interfaces(&decl).filter_map(|name| self.known(name.as_bytes())));
                }
                Known::Declared(_) => {}
            }
        }
        Verdict::No
    }

    fn known(&mut self, name: &[u8]) -> Option<Known> {
        self.find_class(name).map(Known::Linked).or_else(|| {
            let declared = &self.state::<Linking>().declared;
            declared.iter().rfind(|decl| decl.name.eq_ignore_ascii_case(name)).cloned().map(Known::Declared)
        })
    }
}
