//! Copying the methods of traits into a class, and what it takes for two traits to agree on a member.

use std::rc::Rc;

use hathi_bytecode::{ClassKind, Initializer, Modifiers, TraitRule, Type};
use hathi_heap::Str;

use super::methods::is_constructor;
use super::obligations::Obligation;
use super::signature::Signature;
use super::{Draft, VISIBILITY, fatal_in, folded};
use crate::{ClassRef, Error, Function, FunctionRef, Level, Result, Table, Vm};

/// A trait's method, with the name and modifiers that it gets in the class.
pub(super) struct Import {
    from: ClassRef,
    method: FunctionRef,
    name: Str,
    modifiers: Modifiers,
}

impl Import {
    fn instantiate(&self, class: ClassRef) -> FunctionRef {
        let (name, modifiers) = (self.name.clone(), self.modifiers);
        Rc::new(Function { name, modifiers, ..Function::new(self.method.decl.clone(), Some(class)) })
    }
}

/// An `as` rule, with the trait that it is about.
struct Alias<'a> {
    from: ClassRef,
    method: &'a Str,
    modifiers: Modifiers,
    name: Option<&'a Str>,
}

impl Alias<'_> {
    fn apply(&self, modifiers: Modifiers) -> Modifiers {
        self.modifiers | if self.modifiers.intersects(VISIBILITY) { modifiers - VISIBILITY } else { modifiers }
    }
}

impl Draft {
    /// Adds the traits' concrete methods. Their abstract ones are returned, as the parent may yet
    /// supply those.
    pub(super) fn use_trait_methods(&mut self, vm: &mut Vm) -> Result<Vec<Import>> {
        let (mut applied, mut abstract_methods) = (Table::<Import>::default(), Vec::new());
        for import in self.imports(vm)? {
            let key = folded(&import.name);
            if import.method.is_abstract() {
                abstract_methods.push(import);
            } else if let Some(first) = applied.get_str(&key) {
                let same_access = first.modifiers & VISIBILITY == import.modifiers & VISIBILITY;
                if !same_access || !Rc::ptr_eq(&first.method.decl, &import.method.decl) {
                    return Err(self.fatal(format!(
                        "Trait method {}::{} has not been applied as {}::{}, because of collision with {}::{}",
                        import.from, import.method.name, self.class, import.name, first.from, first.name
                    )));
                }
            } else if self.methods.get_str(&key).is_none() {
                let method = import.instantiate(self.class);
                let is_sealed = import.modifiers.contains(Modifiers::PRIVATE | Modifiers::FINAL);
                if is_sealed && !import.method.modifiers.contains(Modifiers::FINAL) && !is_constructor(&method) {
                    let source = &self.class.decl.source;
                    let message = "Private methods cannot be final as they are never overridden by other classes";
                    vm.raise_at(Level::COMPILE_WARNING, message, &source.file, source.first_line)?;
                }
                self.methods.insert(key.clone(), method);
                applied.insert(key, import);
            }
        }
        Ok(abstract_methods)
    }

    /// Checks the traits' abstract methods against what the class has, and adds those that it lacks.
    pub(super) fn require_trait_methods(&mut self, abstract_methods: Vec<Import>) -> Result<()> {
        let class = self.class;
        for import in abstract_methods {
            let key = folded(&import.name);
            let Some(method) = self.methods.get_str(&key) else {
                self.methods.insert(key, import.instantiate(class));
                continue;
            };
            let signature = Signature::of(method, class);
            let required = Signature { method: import.method, owner: import.from, scope: class };
            signature.check_modifiers(&required, class)?;
            self.obligations.push(Obligation::Method { class, signature, required });
        }
        Ok(())
    }

    /// What the traits offer once the class's rules are applied.
    fn imports(&self, vm: &mut Vm) -> Result<Vec<Import>> {
        let (excluded, aliases) = (self.exclusions(vm)?, self.aliases(vm)?);
        let mut imports = Vec::new();
        for &from in &self.class.traits {
            for (key, method) in from.methods.iter() {
                let import =
                    |name: &Str, modifiers| Import { from, method: method.clone(), name: name.clone(), modifiers };
                let mut modifiers = method.modifiers;
                for alias in aliases.iter().filter(|alias| alias.from == from && alias.method.eq_ignore_ascii_case(key))
                {
                    match alias.name {
                        Some(name) => imports.push(import(name, alias.apply(method.modifiers))),
                        None => modifiers = alias.apply(method.modifiers),
                    }
                }
                if !excluded.iter().any(|(other, name)| *other == from && name == key) {
                    imports.push(import(&method.name, modifiers));
                }
            }
        }
        Ok(imports)
    }

    /// The methods that `insteadof` leaves out, by trait and key.
    fn exclusions(&self, vm: &mut Vm) -> Result<Vec<(ClassRef, Str)>> {
        let mut exclusions = Vec::new();
        for rule in &self.class.decl.trait_rules {
            let TraitRule::Precedence { from, method, excluded } = rule else { continue };
            let from = self.trait_in_rule(vm, from)?;
            if from.method(method).is_none() {
                return Err(self.fatal(format!(
                    "A precedence rule was defined for {from}::{method} but this method does not exist"
                )));
            }
            for name in excluded {
                let exclusion = (self.trait_in_rule(vm, name)?, folded(method));
                if exclusions.contains(&exclusion) {
                    return Err(self.fatal(format!(
                        "Failed to evaluate a trait precedence ({method}). Method of trait {} was defined to be excluded multiple times",
                        exclusion.0
                    )));
                }
                if exclusion.0 == from {
                    return Err(self.fatal(format!(
                        "Inconsistent insteadof definition. The method {method} is to be used from {from}, but {from} is also on the exclude list"
                    )));
                }
                exclusions.push(exclusion);
            }
        }
        Ok(exclusions)
    }

    fn aliases(&self, vm: &mut Vm) -> Result<Vec<Alias<'static>>> {
        let mut aliases = Vec::new();
        for rule in &self.class.decl.trait_rules {
            let TraitRule::Alias { from, method, modifiers, alias } = rule else { continue };
            let from = match from {
                Some(name) => self.trait_in_rule(vm, name)?,
                None => self.only_trait_with(method, alias.as_ref())?,
            };
            if from.method(method).is_none() {
                return Err(
                    self.fatal(format!("An alias was defined for {from}::{method} but this method does not exist"))
                );
            }
            aliases.push(Alias { from, method, modifiers: *modifiers, name: alias.as_ref() });
        }
        Ok(aliases)
    }

    fn only_trait_with(&self, method: &Str, alias: Option<&Str>) -> Result<ClassRef> {
        let mut owners = self.class.traits.iter().filter(|used| used.method(method).is_some());
        Err(self.fatal(match (owners.next(), owners.next(), alias) {
            (Some(only), None, _) => return Ok(only),
            (Some(one), Some(other), _) => format!(
                "An alias was defined for method {method}(), which exists in both {one} and {other}. Use {one}::{method} or \
                 {other}::{method} to resolve the ambiguity"
            ),
            (None, _, Some(alias)) => format!("An alias ({alias}) was defined for method {method}(), but this method does not exist"),
            (None, _, None) => format!("The modifiers of the trait method {method}() are changed, but this method does not exist. Error"),
        }))
    }

    fn trait_in_rule(&self, vm: &mut Vm, name: &Str) -> Result<ClassRef> {
        Err(self.fatal(match vm.find_class(name) {
            Some(used) if self.class.traits.contains(&used) => return Ok(used),
            Some(other) if other.kind() == ClassKind::Trait => {
                format!("Required Trait {other} wasn't added to {}", self.class)
            }
            Some(other) => {
                format!("Class {other} is not a trait, Only traits may be used in 'as' and 'insteadof' statements")
            }
            None => format!("Could not find trait {name}"),
        }))
    }
}

/// Two definitions of one constant or property, whose values must be identical. They are compared
/// once the class is linked, as they may refer to it.
#[derive(Clone)]
pub(super) struct SameValue {
    pub definers: (ClassRef, ClassRef),
    /// As the complaint names it.
    pub member: String,
    /// `None` for a typed property without a default.
    pub values: [Option<Initializer>; 2],
}

impl SameValue {
    pub fn check(&self, vm: &mut Vm, class: ClassRef) -> Result<()> {
        let is_same = match &self.values {
            [Some(one), Some(other)] => {
                let (one, other) = (vm.evaluate(one, Some(class))?, vm.evaluate(other, Some(class))?);
                vm.strict_equals(&one, &other)?
            }
            [one, other] => one.is_none() && other.is_none(),
        };
        if is_same { Ok(()) } else { Err(self.conflict(class)) }
    }

    pub fn conflict(&self, class: ClassRef) -> Error {
        let ((first, second), member) = (self.definers, &self.member);
        let message = format!(
            "{first} and {second} define the same {member} in the composition of {class}. However, the definition differs \
             and is considered incompatible. Class was composed"
        );
        fatal_in(&class.decl, message)
    }
}

/// Whether two declarations have the same type, in any order of its parts.
pub(super) fn same_type(one: Option<&Type>, other: Option<&Type>) -> bool {
    let canonical = |ty: &Type| {
        let sorted = |names: &[Str]| names.iter().map(folded).collect::<std::collections::BTreeSet<_>>();
        let classes: std::collections::BTreeSet<_> = ty.classes.iter().map(|names| sorted(names)).collect();
        (ty.mask - hathi_bytecode::TypeMask::WRITTEN_ITERABLE, classes)
    };
    one.map(canonical) == other.map(canonical)
}
