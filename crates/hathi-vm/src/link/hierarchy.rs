//! Finding a class's parent, interfaces and traits.

use hathi_bytecode::{ClassDecl, ClassKind, Modifiers};
use hathi_heap::{Shown, Str};

use super::{Linking, fatal_in, title};
use crate::{ClassRef, Error, Result, Vm};

/// What a declaration builds on directly.
pub(super) struct Supertypes {
    pub parent: Option<ClassRef>,
    /// Those that it names, then those that PHP adds.
    pub interfaces: Vec<ClassRef>,
    pub traits: Vec<ClassRef>,
}

/// The name as messages show it: an anonymous class's ends at its NUL byte.
fn shown(decl: &ClassDecl) -> Shown<'_> {
    Shown(hathi_ops::up_to_nul(&decl.name))
}

/// The interfaces that a class has without naming them.
pub(super) fn implied_interfaces(decl: &ClassDecl) -> impl Iterator<Item = &'static str> + use<> {
    let has_to_string = decl.methods.iter().any(|method| method.name.eq_ignore_ascii_case(b"__toString"));
    let names_stringable = decl.interfaces.iter().any(|name| name.eq_ignore_ascii_case(b"Stringable"));
    let implied = [
        ("UnitEnum", decl.kind == ClassKind::Enum),
        ("BackedEnum", decl.backing_type.is_some()),
        ("Stringable", has_to_string && !names_stringable && decl.kind != ClassKind::Trait),
    ];
    implied.into_iter().filter_map(|(name, applies)| applies.then_some(name))
}

impl Vm {
    pub(super) fn load_supertypes(&mut self, decl: &ClassDecl) -> Result<Supertypes> {
        let mut traits = Vec::new();
        for name in &decl.traits {
            let used = self.load_trait(decl, name)?;
            if !traits.contains(&used) {
                traits.push(used);
            }
        }
        let parent = decl.parent.as_ref().map(|name| self.load_supertype(name, ClassKind::Class)).transpose()?;
        let named = decl.interfaces.iter().map(|name| self.load_supertype(name, ClassKind::Interface));
        let mut interfaces = named.collect::<Result<Vec<_>>>()?;
        interfaces.extend(implied_interfaces(decl).map(|name| self.builtin_class(name)));
        if decl.kind != ClassKind::Trait && traits.iter().any(|used| used.magic.to_string.is_some()) {
            let stringable = self.builtin_class("Stringable");
            interfaces.extend((!interfaces.contains(&stringable)).then_some(stringable));
        }
        parent.map_or(Ok(()), |parent| check_parent(decl, parent))?;
        Ok(Supertypes { parent, interfaces, traits })
    }

    fn load_supertype(&mut self, name: &Str, expected: ClassKind) -> Result<ClassRef> {
        let mut unsettled = self.state::<Linking>().unsettled.iter().map(|&(class, _)| class);
        match unsettled.find(|class| class.name.eq_ignore_ascii_case(name)) {
            Some(class) => Ok(class),
            None => {
                self.load_class(name)?.ok_or_else(|| Error::error(format!("{} \"{name}\" not found", title(expected))))
            }
        }
    }

    fn load_trait(&mut self, user: &ClassDecl, name: &Str) -> Result<ClassRef> {
        let used = self.load_supertype(name, ClassKind::Trait)?;
        if used.kind() != ClassKind::Trait {
            return Err(Error::error(format!("{} cannot use {used} - it is not a trait", shown(user))));
        }
        self.report_deprecated(&used.decl.attributes, Some(used), || format!("Trait {used} used by {}", shown(user)))?;
        Ok(used)
    }
}

fn check_parent(decl: &ClassDecl, parent: ClassRef) -> Result<()> {
    let is_readonly = |decl: &ClassDecl| decl.modifiers.contains(Modifiers::READONLY);
    let name = shown(decl);
    let message = match (is_readonly(decl), is_readonly(&parent.decl)) {
        _ if parent.kind() != ClassKind::Class => format!("Class {name} cannot extend {} {parent}", parent.kind_name()),
        _ if parent.decl.modifiers.contains(Modifiers::FINAL) => {
            format!("Class {name} cannot extend final class {parent}")
        }
        (true, false) => format!("Readonly class {name} cannot extend non-readonly class {parent}"),
        (false, true) => format!("Non-readonly class {name} cannot extend readonly class {parent}"),
        _ => return Ok(()),
    };
    Err(fatal_in(decl, message))
}

impl Supertypes {
    /// Every interface of the class, in the order that PHP reports them.
    pub fn all_interfaces(&self, decl: &ClassDecl) -> Result<Box<[ClassRef]>> {
        let mut all = self.parent.map_or_else(Vec::new, |parent| parent.interfaces.to_vec());
        if self.interfaces.is_empty() {
            all.reverse();
        }
        let (name, inherited) = (shown(decl), all.len());
        for &interface in &self.interfaces {
            if interface.kind() != ClassKind::Interface {
                return Err(fatal_in(decl, format!("{name} cannot implement {interface} - it is not an interface")));
            }
            if all[inherited..].contains(&interface) {
                let kind = title(decl.kind);
                return Err(fatal_in(
                    decl,
                    format!("{kind} {name} cannot implement previously implemented interface {interface}"),
                ));
            }
            add_missing(&mut all, &[interface]);
        }
        self.interfaces.iter().for_each(|interface| add_missing(&mut all, &interface.interfaces));
        Ok(all.into())
    }
}

/// Adds the interfaces that are not there yet, last first.
pub(super) fn add_missing(all: &mut Vec<ClassRef>, interfaces: &[ClassRef]) {
    for interface in interfaces.iter().rev() {
        if !all.contains(interface) {
            all.push(interface);
        }
    }
}
