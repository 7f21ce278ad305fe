//! The rules that can be checked only once a class has all its members.

use hathi_bytecode::{ClassKind, Modifiers};

use super::methods::binding_signature;
use super::signature::Signature;
use super::{fatal_in, find_attribute, title};
use crate::class::Property;
use crate::{ClassRef, Error, FunctionRef, Result, Vm};

/// How many missing methods a complaint lists.
const LISTED_METHODS: usize = 3;

const NOT_IN_ENUMS: [&str; 14] = [
    "__construct",
    "__destruct",
    "__clone",
    "__get",
    "__set",
    "__unset",
    "__isset",
    "__toString",
    "__debugInfo",
    "__serialize",
    "__unserialize",
    "__sleep",
    "__wakeup",
    "__set_state",
];

impl Vm {
    pub(super) fn verify(&mut self, class: ClassRef) -> Result<()> {
        if matches!(class.kind(), ClassKind::Class | ClassKind::Enum) {
            for interface in class.interfaces.iter().filter(|interface| interface.builtin.is_some()) {
                self.verify_builtin_interface(class, interface)?;
            }
            verify_concrete(class)?;
        }
        if class.kind() == ClassKind::Enum {
            verify_enum(class)?;
        }
        if class.kind() == ClassKind::Trait { Ok(()) } else { verify_overrides(class) }
    }

    /// Some of PHP's interfaces restrict who implements them.
    fn verify_builtin_interface(&mut self, class: ClassRef, interface: ClassRef) -> Result<()> {
        let has = |name: &str| class.interfaces.iter().any(|interface| interface.name == name);
        let extends_builtin = || class.lineage().any(|base| base.builtin.is_some() && base.is_a(interface));
        let (kind, is_enum) = (title(class.kind()), class.kind() == ClassKind::Enum);
        let is_abstract = class.decl.modifiers.contains(Modifiers::ABSTRACT);
        let message = match &*interface.name {
            b"Throwable" if is_enum => format!("Enum {class} cannot implement interface Throwable"),
            b"Throwable" if !extends_builtin() => {
                format!("Class {class} cannot implement interface Throwable, extend Exception or Error instead")
            }
            b"DateTimeInterface" if !extends_builtin() => {
                "DateTimeInterface can't be implemented by user classes".into()
            }
            b"UnitEnum" | b"BackedEnum" if !is_enum => {
                format!("Non-enum class {class} cannot implement interface {interface}")
            }
            b"BackedEnum" if class.decl.backing_type.is_none() => {
                format!("Non-backed enum {class} cannot implement interface BackedEnum")
            }
            b"Iterator" if has("IteratorAggregate") => {
                format!("Class {class} cannot implement both Iterator and IteratorAggregate at the same time")
            }
            b"Traversable" if !is_abstract && !has("Iterator") && !has("IteratorAggregate") => {
                let message = format!(
                    "{kind} {class} must implement interface Traversable as part of either Iterator or IteratorAggregate"
                );
                return Err(Error::fatal(message).at(&"Unknown".into(), 0));
            }
            b"Serializable"
                if !is_abstract
                    && (class.method(b"__serialize").is_none() || class.method(b"__unserialize").is_none()) =>
            {
                let message = format!(
                    "{class} implements the Serializable interface, which is deprecated. Implement __serialize() and \
                     __unserialize() instead (or in addition, if support for old PHP versions is necessary)"
                );
                return self.deprecate_while_linking(message, &class.decl.source.file, class.decl.source.first_line);
            }
            _ => return Ok(()),
        };
        Err(fatal_in(&class.decl, message))
    }
}

fn hooks(property: &Property) -> impl Iterator<Item = &FunctionRef> {
    property.get.iter().chain(&property.set)
}

/// A class must implement every abstract method that no subclass could.
fn verify_concrete(class: ClassRef) -> Result<()> {
    let is_abstract = class.decl.modifiers.contains(Modifiers::ABSTRACT);
    let all = class.methods.values().chain(class.properties.values().flat_map(|property| hooks(property)));
    let missing: Vec<_> =
        all.filter(|it| it.is_abstract() && (!is_abstract || it.modifiers.contains(Modifiers::PRIVATE))).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.iter().take(LISTED_METHODS).map(ToString::to_string);
    let list = names.chain((missing.len() > LISTED_METHODS).then(|| "...".into())).collect::<Vec<_>>().join(", ");
    let (kind, count, s) = (title(class.kind()), missing.len(), if missing.len() == 1 { "" } else { "s" });
    let message = if is_abstract || class.decl.is_anonymous || class.kind() == ClassKind::Enum {
        format!("{kind} {class} must implement {count} abstract method{s} ({list})")
    } else {
        format!(
            "{kind} {class} contains {count} abstract method{s} and must therefore be declared abstract or implement the \
             remaining method{s} ({list})"
        )
    };
    Err(fatal_in(&class.decl, message))
}

fn verify_enum(class: ClassRef) -> Result<()> {
    if let Some(name) = NOT_IN_ENUMS.iter().find(|name| class.method(name.as_bytes()).is_some()) {
        return Err(fatal_in(&class.decl, format!("Enum {class} cannot include magic method {name}")));
    }
    if class.interfaces.iter().any(|interface| interface.name == "Serializable") {
        return Err(fatal_in(&class.decl, format!("Enum {class} cannot implement the Serializable interface")));
    }
    Ok(())
}

/// Whatever is marked `#[\Override]` must override something.
fn verify_overrides(class: ClassRef) -> Result<()> {
    let is_marked = |method: &FunctionRef| {
        method.scope == Some(class) && find_attribute(&method.decl.attributes, "Override").is_some()
    };
    let supertypes = || class.parent.iter().chain(&class.interfaces);
    let unmatched = |method: &FunctionRef| {
        let message = format!("{method}() has #[\\Override] attribute, but no matching parent method exists");
        Err(Signature::of(method, class).fatal(message, class))
    };
    for (key, method) in class.methods.iter().filter(|(_, method)| is_marked(method)) {
        let in_trait = |used: &ClassRef| {
            used.methods.get_str(key).is_some_and(|it| it.is_abstract() && !std::rc::Rc::ptr_eq(&it.decl, &method.decl))
        };
        if !supertypes().any(|base| base.methods.get_str(key).and_then(binding_signature).is_some())
            && !class.traits.iter().any(in_trait)
        {
            return unmatched(method);
        }
    }
    for (name, property) in class.properties.iter().filter(|(_, property)| property.class == class) {
        let overridden = || {
            supertypes()
                .filter_map(|base| base.properties.get_str(name))
                .filter(|it| !it.modifiers.contains(Modifiers::PRIVATE))
        };
        if find_attribute(&property.decl.attributes, "Override").is_some() && overridden().next().is_none() {
            let message =
                format!("{class}::${name} has #[\\Override] attribute, but no matching parent property exists");
            return Err(fatal_in(&class.decl, message));
        }
        let can_be_read = || overridden().any(|it| it.slot().is_some() || it.get.is_some());
        let can_be_written = || overridden().any(|it| it.slot().is_some() || it.set.is_some());
        match (&property.get, &property.set) {
            (Some(get), _) if is_marked(get) && !can_be_read() => return unmatched(get),
            (_, Some(set)) if is_marked(set) && !can_be_written() => return unmatched(set),
            _ => {}
        }
    }
    Ok(())
}
