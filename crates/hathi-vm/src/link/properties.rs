//! Declaring and inheriting properties, with their hooks and slots.

use std::cell::RefCell;
use std::rc::Rc;

use hathi_bytecode::{ClassKind, FunctionDecl, Modifiers, PropertyDecl, Type};
use hathi_heap::{Str, Value};

use super::obligations::Obligation;
use super::signature::Signature;
use super::traits::{SameValue, same_type};
use super::variance::Scoped;
use super::{Draft, VISIBILITY, enums, narrowed_access};
use crate::class::{Property, Storage};
use crate::{ClassRef, Function, FunctionRef, Result, TypeCheck};

const SET_VISIBILITY: Modifiers = Modifiers::PUBLIC_SET.union(Modifiers::PROTECTED_SET).union(Modifiers::PRIVATE_SET);

impl Draft {
    /// Adds the class's own properties, and its traits'.
    pub(super) fn declare_properties(&mut self) -> Result<()> {
        let class = self.class;
        for decl in enums::properties_of(&class.decl).iter().chain(&class.decl.properties) {
            self.declare_property(decl)?;
        }
        for (index, &used) in class.traits.iter().enumerate() {
            for property in used.properties.values() {
                self.use_trait_property(property, used, &class.traits[..index])?;
            }
        }
        Ok(())
    }

    fn use_trait_property(&mut self, property: &Property, used: ClassRef, earlier: &[ClassRef]) -> Result<()> {
        let (class, name, new) = (self.class, &property.name, &property.decl);
        if class.kind() == ClassKind::Enum {
            return Err(self.fatal(format!("Enum {class} cannot include properties")));
        }
        if class.decl.modifiers.contains(Modifiers::READONLY) && !property.is_readonly() {
            return Err(self.fatal(format!(
                "Readonly class {class} cannot use trait with a non-readonly property {used}::${name}"
            )));
        }
        let Some(&existing) = self.properties.get_str(name) else { return self.declare_property(new) };
        let is_own = class.decl.properties.iter().any(|own| own.name == *name);
        let first =
            earlier.iter().copied().find(|other| !is_own && other.properties.get_str(name).is_some()).unwrap_or(class);
        let old = &existing.decl;
        if [old, new].iter().any(|decl| decl.get.is_some() || decl.set.is_some()) {
            return Err(self.fatal(format!(
                "{first} and {used} define the same hooked property (${name}) in the composition of {class}. Conflict \
                 resolution between hooked properties is currently not supported. Class was composed"
            )));
        }
        let implicit = || Some(hathi_bytecode::Initializer::Value(Value::NULL));
        let values = [old, new].map(|decl| decl.default.clone().or_else(|| implicit().filter(|_| decl.ty.is_none())));
        let same = SameValue { definers: (first, used), member: format!("property (${name})"), values };
        let compared = VISIBILITY | Modifiers::STATIC | Modifiers::READONLY;
        if old.modifiers & compared != new.modifiers & compared || !same_type(old.ty.as_ref(), new.ty.as_ref()) {
            return Err(same.conflict(class));
        }
        self.same_values.push(same);
        Ok(())
    }

    fn declare_property(&mut self, decl: &PropertyDecl) -> Result<()> {
        let class = self.class;
        let inherited = class.parent.and_then(|parent| parent.properties.get_str(&decl.name)).copied();
        let overridden = inherited.filter(|property| !property.modifiers.contains(Modifiers::PRIVATE));
        let storage = match overridden.and_then(Property::slot) {
            _ if decl.modifiers.contains(Modifiers::STATIC) => Storage::Static(RefCell::new(Value::UNINIT)),
            Some(slot) => Storage::Slot(slot),
            None if decl.modifiers.contains(Modifiers::VIRTUAL) => Storage::Virtual,
            None => Storage::Slot(self.slots.len() as u32),
        };
        let mut modifiers = decl.modifiers;
        modifiers.set(Modifiers::VIRTUAL, matches!(storage, Storage::Virtual));
        let hook = |hook: &Option<Rc<FunctionDecl>>| hook.clone().map(|hook| Rc::new(Function::new(hook, Some(class))));
        let mut property = Property {
            name: decl.name.clone(),
            mangled: mangle(decl, class),
            decl: decl.clone(),
            modifiers,
            class,
            root: overridden.map_or(class, |overridden| overridden.root),
            ty: decl.ty.clone().map(|ty| TypeCheck::new(ty, Some(class))),
            storage,
            get: hook(&decl.get),
            set: hook(&decl.set),
        };
        if let Some(overridden) = overridden {
            [property.get, property.set] = self.override_property(&property, overridden)?;
        }
        self.check_hooks(&property)?;
        self.put_property(property);
        Ok(())
    }

    fn put_property(&mut self, property: Property) {
        let property: &'static Property = Box::leak(Box::new(property));
        match property.slot().map(|slot| self.slots.get_mut(slot as usize)) {
            Some(Some(slot)) => *slot = property,
            Some(None) => self.slots.push(property),
            None => {}
        }
        self.properties.insert(property.name.clone(), property);
    }

    pub(super) fn inherit_properties(&mut self, parent: ClassRef) {
        for (name, inherited) in parent.properties.iter() {
            if self.properties.get_str(name).is_none() {
                self.properties.insert(name.clone(), inherited);
            }
        }
    }

    pub(super) fn implement_properties(&mut self, interface: ClassRef) -> Result<()> {
        for (name, &required) in interface.properties.iter() {
            let Some(&property) = self.properties.get_str(name) else {
                self.properties.insert(name.clone(), required);
                continue;
            };
            if std::ptr::eq(property, required) {
                continue;
            }
            let [get, set] = self.override_property(property, required)?;
            if get.is_some() != property.get.is_some() || set.is_some() != property.set.is_some() {
                // It lacks an operation, and so gains an abstract hook.
                self.put_property(Property {
                    name: name.clone(),
                    mangled: property.mangled.clone(),
                    decl: property.decl.clone(),
                    ty: property.decl.ty.clone().map(|ty| TypeCheck::new(ty, Some(property.class))),
                    storage: property.slot().map_or(Storage::Virtual, Storage::Slot),
                    get,
                    set,
                    ..*property
                });
            }
        }
        Ok(())
    }

    /// Checks a property against the one that it overrides or implements, and returns its hooks with
    /// the inherited ones.
    fn override_property(
        &mut self,
        property: &Property,
        overridden: &'static Property,
    ) -> Result<[Option<FunctionRef>; 2]> {
        if let Some(complaint) = modifier_complaint(property, overridden, self.class) {
            return Err(self.fatal(complaint));
        }
        let is_stored = property.slot().is_some();
        let get = self.override_hook(&property.get, &overridden.get, is_stored)?;
        let set = self.override_hook(&property.set, &overridden.set, is_stored && !property.is_readonly())?;
        self.override_type(property, overridden)?;
        Ok([get, set])
    }

    /// `is_implied` says whether the property can do without a hook what an abstract one asks for.
    fn override_hook(
        &mut self,
        hook: &Option<FunctionRef>,
        inherited: &Option<FunctionRef>,
        is_implied: bool,
    ) -> Result<Option<FunctionRef>> {
        let (Some(own), Some(overridden)) = (hook, inherited) else {
            return Ok(hook.clone().or_else(|| inherited.clone().filter(|hook| !(hook.is_abstract() && is_implied))));
        };
        if overridden.modifiers.contains(Modifiers::FINAL) {
            return Err(self.fatal(format!("Cannot override final property hook {overridden}()")));
        }
        if !Rc::ptr_eq(own, overridden) {
            let (class, signature, required) =
                (self.class, Signature::of(own, self.class), Signature::of(overridden, self.class));
            signature.check_modifiers(&required, class)?;
            if own.scope == Some(class) {
                own.prototype.get_or_init(|| overridden.prototype.get().unwrap_or(overridden).clone());
            }
            self.obligations.push(Obligation::Method { class, signature, required });
        }
        Ok(hook.clone())
    }

    fn override_type(&mut self, property: &Property, overridden: &'static Property) -> Result<()> {
        let (owner, name, base) = (property.class, &overridden.name, overridden.class);
        let Some(required) = &overridden.decl.ty else {
            let complaint =
                || format!("Type of {owner}::${name} must be omitted to match the parent definition in class {base}");
            return if property.ty.is_some() { Err(self.fatal(complaint())) } else { Ok(()) };
        };
        let is_virtual = overridden.modifiers.contains(Modifiers::VIRTUAL);
        let (is_read, is_written) = (!is_virtual || overridden.get.is_some(), !is_virtual || overridden.set.is_some());
        let relation = match (is_read, is_written) {
            (true, false) => "subtype of ",
            (false, true) => "supertype of ",
            _ => "",
        };
        let complaint = move || {
            format!("Type of {owner}::${name} must be {relation}{} (as in class {base})", Scoped(required, base))
        };
        let Some(ty) = &property.decl.ty else { return Err(self.fatal(complaint())) };
        if is_read {
            self.require_subtype((ty, owner), (required, base), complaint);
        }
        if is_written {
            self.require_subtype((required, base), (ty, owner), complaint);
        }
        if let Some(accepted) = overridden.set.as_ref().and_then(|hook| hook.decl.parameters.first()?.ty.as_ref())
            && property.set.is_none()
        {
            self.require_subtype((accepted, base), (ty, owner), move || {
                format!(
                    "Set type of {owner}::${name} must be supertype of {} (as in {} {base})",
                    Scoped(accepted, base),
                    base.kind_name()
                )
            });
        }
        Ok(())
    }

    fn require_subtype(
        &mut self,
        sub: (&Type, ClassRef),
        sup: (&Type, ClassRef),
        complaint: impl Fn() -> String + 'static,
    ) {
        let (sub, sup) = ((sub.0.clone(), sub.1), (sup.0.clone(), sup.1));
        self.obligations.push(Obligation::Subtype { class: self.class, sub, sup, complaint: Rc::new(complaint) });
    }

    /// The rules for hooks that depend on inheritance or on other classes.
    fn check_hooks(&mut self, property: &Property) -> Result<()> {
        let (class, name, is_virtual) =
            (self.class, property.name.clone(), matches!(property.storage, Storage::Virtual));
        if is_virtual && property.decl.default.is_some() {
            return Err(
                self.fatal(format!("Cannot specify default value for virtual hooked property {class}::${name}"))
            );
        }
        if !is_virtual && property.set.is_some() && property.get.as_ref().is_some_and(|get| get.decl.returns_reference)
        {
            return Err(self.fatal(format!(
                "Get hook of backed property {class}::{name} with set hook may not return by reference"
            )));
        }
        if property.modifiers.contains(Modifiers::ABSTRACT)
            && !property.get.iter().chain(&property.set).any(|hook| hook.is_abstract())
        {
            return Err(
                self.fatal(format!("Abstract property {class}::${name} must specify at least one abstract hook"))
            );
        }
        let is_lopsided = is_virtual
            && property.modifiers.intersects(SET_VISIBILITY)
            && (property.get.is_none() || property.set.is_none());
        if is_lopsided {
            let access = if property.get.is_none() { "Write" } else { "Read" };
            return Err(self.fatal(format!(
                "{access}-only virtual property {class}::${name} must not specify asymmetric visibility"
            )));
        }
        let Some(parameter) = property.decl.set.as_ref().and_then(|hook| hook.parameters.first()) else {
            return Ok(());
        };
        let variable = parameter.name.clone();
        let complaint = move || {
            format!("Type of parameter ${variable} of hook {class}::${name}::set must be compatible with property type")
        };
        match (&property.decl.ty, &parameter.ty) {
            (Some(ty), Some(accepted)) => self.require_subtype((ty, class), (accepted, class), complaint),
            (None, None) => {}
            _ => return Err(self.fatal(complaint())),
        }
        Ok(())
    }
}

fn modifier_complaint(property: &Property, overridden: &Property, class: ClassRef) -> Option<String> {
    let (name, base, own, other) = (&property.name, overridden.class, property.modifiers, overridden.modifiers);
    if other.intersects(Modifiers::FINAL | Modifiers::PRIVATE_SET) {
        return Some(format!("Cannot override final property {base}::${name}"));
    }
    if property.is_static() != overridden.is_static() {
        let [was, is] = [overridden, property].map(|it| if it.is_static() { "static" } else { "non static" });
        return Some(format!("Cannot redeclare {was} {base}::${name} as {is} {class}::${name}"));
    }
    if property.is_readonly() != overridden.is_readonly() && !other.contains(Modifiers::ABSTRACT) {
        let [was, is] = [overridden, property].map(|it| if it.is_readonly() { "readonly" } else { "non-readonly" });
        return Some(format!("Cannot redeclare {was} property {base}::${name} as {is} {class}::${name}"));
    }
    let can_be_set = !other.contains(Modifiers::VIRTUAL) || overridden.set.is_some();
    if can_be_set && own.intersects(SET_VISIBILITY) && set_rank(own) > set_rank(other) {
        let (level, weaker) =
            if other.contains(Modifiers::PROTECTED_SET) { ("protected(set)", " or weaker") } else { ("omitted", "") };
        return Some(format!("Set access level of {class}::${name} must be {level} (as in class {base}){weaker}"));
    }
    narrowed_access(own, other, || format!("class {base}"))
        .map(|rule| format!("Access level to {class}::${name} {rule}"))
}

/// How narrowly a property may be written.
fn set_rank(modifiers: Modifiers) -> u8 {
    match () {
        () if modifiers.intersects(Modifiers::PRIVATE_SET | Modifiers::PRIVATE) => 2,
        () if modifiers.intersects(Modifiers::PROTECTED_SET | Modifiers::PROTECTED) => 1,
        () => 0,
    }
}

fn mangle(decl: &PropertyDecl, class: ClassRef) -> Str {
    let scope: &[u8] = match () {
        () if decl.modifiers.contains(Modifiers::PRIVATE) => &class.name,
        () if decl.modifiers.contains(Modifiers::PROTECTED) => b"*",
        () => return decl.name.clone(),
    };
    Str::intern(&[b"\0", scope, b"\0", &decl.name].concat())
}
