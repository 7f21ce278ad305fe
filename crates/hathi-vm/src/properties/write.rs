//! Assigning and unsetting a property, and reaching into one to change what it holds.

use hathi_heap::{Object, Str, Tag, Value};

use super::divert::{Access, Operation};
use super::{Accessor, Found};
use crate::class::ClassFlags;
use crate::place::{Anchor, Intent, Target};
use crate::{ClassRef, Error, Level, Property, Result, Vm};

/// A fresh clone, each of whose readonly properties may be set once more.
pub(crate) struct Reinitializing {
    object: u32,
    written: Vec<u32>,
}

fn readonly(action: &str, property: &Property) -> Error {
    Error::error(format!("Cannot {action} readonly property {property}"))
}

impl Vm {
    /// `$object->name = $value` in the running scope.
    pub fn set_property(&mut self, object: &Object, name: &Str, value: Value) -> Result<()> {
        self.write_property(object, name, value, self.scope()).map(drop)
    }

    /// `$object->name = $value` in a scope. Gives the value as it was stored.
    pub fn write_property(
        &mut self,
        object: &Object,
        name: &Str,
        value: Value,
        scope: Option<ClassRef>,
    ) -> Result<Value> {
        if self.is_claimed(object, name, scope) {
            return self.touch_claimed(object, name, super::Touch::Write(&value)).map(|_| value);
        }

        let access = Access { object, name, scope, operation: Operation::Write };
        if let Some(stored) = self.divert(access, |vm, real| vm.write_property(real, name, value.clone(), scope))? {
            return Ok(stored);
        }
        self.refuse_incomplete(object, "modify a property")?;
        let class = self.class_of(object);
        let found = self.find_property(class, name, scope, class.magic.set.is_some())?;
        let is_present = match found {
            Found::Declared(property) => {
                property.has_hooks() || property.slot().is_some_and(|slot| object.get(slot).tag() != Tag::Undef)
            }
            Found::Hidden(_) => false,
            Found::Static | Found::Dynamic => object.get_dynamic(name).is_some(),
        };
        if !is_present && let Some(accessor) = self.magic(object, &class.magic.set, name) {
            return self.call_accessor(accessor, Some(value.clone())).map(|_| value);
        }
        match found {
            Found::Declared(property) => self.write_declared(object, property, value, scope),
            Found::Hidden(property) => Err(property.hidden_in(class)),
            Found::Static | Found::Dynamic => {
                if !is_present {
                    self.permit_dynamic(class, name)?;
                }
                self.store(&Target::at(Anchor::Dynamic(object.clone(), name.clone())), value)
            }
        }
    }

    fn write_declared(
        &mut self,
        object: &Object,
        property: &'static Property,
        value: Value,
        scope: Option<ClassRef>,
    ) -> Result<Value> {
        let (class, name, uses_hooks) = (self.class_of(object), &property.name, self.uses_hooks(object, property));
        let slot = match (&property.set, property.slot()) {
            (Some(method), _) if uses_hooks => {
                property.check_settable(scope, "modify")?;
                let accessor = Accessor { method, object: object.clone(), name: None };
                return self.call_accessor(accessor, Some(value.clone())).map(|_| value);
            }
            (_, None) if uses_hooks => return Err(Error::error(format!("Property {class}::${name} is read-only"))),
            (_, None) => return Err(Error::error(format!("Must not write to virtual property {class}::${name}"))),
            (_, Some(slot)) => slot,
        };
        self.check_changeable(object, property, slot, scope, "modify")?;
        let stored = self.store(&Target::at(Anchor::Slot(object.clone(), property)), value)?;
        if let Some(clone) = self.reinitializing.iter_mut().rfind(|clone| clone.object == object.id()) {
            clone.written.push(slot);
        }
        Ok(stored)
    }

    /// Assigns what a property stores, past its hooks and whoever may see it.
    pub(crate) fn write_backing_value(
        &mut self,
        object: &Object,
        property: &'static Property,
        value: Value,
    ) -> Result<()> {
        if let Some(slot) = property.slot() {
            self.check_changeable(object, property, slot, Some(property.class), "modify")?;
        }
        self.store(&Target::at(Anchor::Slot(object.clone(), property)), value).map(drop)
    }

    pub(crate) fn readonly_refusal(&self, object: &Object, name: &Str) -> Option<Error> {
        match self.class_of(object).find_property(name, self.scope()) {
            Found::Declared(property) if property.is_readonly() => Some(readonly("modify", property)),
            _ => None,
        }
    }

    fn check_changeable(
        &self,
        object: &Object,
        property: &Property,
        slot: u32,
        scope: Option<ClassRef>,
        action: &str,
    ) -> Result<()> {
        let clone = || self.reinitializing.iter().rfind(|clone| clone.object == object.id());
        if property.is_readonly()
            && !object.get(slot).is_undef()
            && clone().is_none_or(|clone| clone.written.contains(&slot))
        {
            return Err(readonly(action, property));
        }
        property.check_settable(scope, action)
    }

    pub(crate) fn while_reinitializable(
        &mut self,
        object: &Object,
        run: impl FnOnce(&mut Vm) -> Result<()>,
    ) -> Result<()> {
        self.reinitializing.push(Reinitializing { object: object.id(), written: Vec::new() });
        let outcome = run(self);
        self.reinitializing.retain(|clone| clone.object != object.id());
        outcome
    }

    /// Complains about a new dynamic property, if the class does.
    fn permit_dynamic(&mut self, class: ClassRef, name: &Str) -> Result<()> {
        if name.starts_with(b"\0") {
            self.find_property(class, name, None, false)?;
        }
        if class.flags.contains(ClassFlags::FORBIDS_DYNAMIC) {
            Err(Error::error(format!("Cannot create dynamic property {class}::${name}")))
        } else if class.flags.contains(ClassFlags::ALLOWS_DYNAMIC) {
            Ok(())
        } else {
            self.raise(Level::DEPRECATED, format!("Creation of dynamic property {class}::${name} is deprecated"))
        }
    }

    /// `unset($object->name)` in a scope.
    pub fn unset_property(&mut self, object: &Object, name: &Str, scope: Option<ClassRef>) -> Result<()> {
        if self.is_claimed(object, name, scope) {
            return self.touch_claimed(object, name, super::Touch::Unset).map(drop);
        }

        let access = Access { object, name, scope, operation: Operation::Unset };
        if self.divert(access, |vm, real| vm.unset_property(real, name, scope))?.is_some() {
            return Ok(());
        }
        self.refuse_incomplete(object, "delete property")?;
        let class = self.class_of(object);
        let found = self.find_property(class, name, scope, class.magic.unset.is_some())?;
        match found {
            Found::Declared(property) => {
                let Some(slot) = property.slot().filter(|_| !property.has_hooks()) else {
                    return Err(Error::error(format!("Cannot unset hooked property {class}::${name}")));
                };
                if object.get(slot).tag() != Tag::Undef || class.magic.unset.is_none() {
                    self.check_changeable(object, property, slot, scope, "unset")?;
                    return self.rebind(&Target::at(Anchor::Slot(object.clone(), property)), Value::UNDEF);
                }
            }
            Found::Static | Found::Dynamic if object.get_dynamic(name).is_some() => {
                drop(object.with_dynamic_properties(|properties| properties.remove(name)));
                return Ok(());
            }
            _ => {}
        }
        match (self.magic(object, &class.magic.unset, name), found) {
            (Some(accessor), _) => self.call_accessor(accessor, None).map(drop),
            (None, Found::Hidden(property)) => Err(property.hidden_in(class)),
            (None, Found::Declared(property)) => property.check_settable(scope, "unset"),
            (None, _) if name.starts_with(b"\0") => self.find_property(class, name, None, false).map(drop),
            (None, _) => Ok(()),
        }
    }

    /// Where the property is stored, if it may be changed in place: not if it is readonly, closed to this
    /// scope, hooked, or left to `__get`.
    pub(crate) fn property_anchor(&mut self, object: &Object, name: &Str, intent: Intent) -> Result<Option<Anchor>> {
        if self.is_claimed(object, name, self.scope()) {
            return Ok(None);
        }
        let (class, scope) = (self.class_of(object), self.scope());
        let access = Access { object, name, scope, operation: Operation::Modify };
        if let Some(anchor) = self.divert(access, |vm, real| vm.property_anchor(real, name, intent))? {
            return Ok(anchor);
        }
        self.refuse_incomplete(object, "modify a property")?;
        let has_getter = self.magic(object, &class.magic.get, name).is_some();
        match self.find_property(class, name, scope, has_getter)? {
            Found::Declared(property) => {
                let Some(slot) = property.slot().filter(|_| !self.uses_hooks(object, property)) else {
                    return Ok(None);
                };
                let tag = object.get(slot).tag();
                if tag == Tag::Undef && has_getter {
                    return Ok(None);
                }
                if matches!(tag, Tag::Undef | Tag::Uninit) && intent == Intent::ReadWrite {
                    if property.ty.is_some() {
                        return Err(property.uninitialized());
                    }
                    self.warn_undefined_property(class, name)?;
                }
                Ok((!property.is_readonly() && property.is_settable_from(scope))
                    .then(|| Anchor::Slot(object.clone(), property)))
            }
            Found::Hidden(_) if has_getter => Ok(None),
            Found::Hidden(property) => Err(property.hidden_in(class)),
            Found::Static | Found::Dynamic => {
                if object.get_dynamic(name).is_none() {
                    if has_getter {
                        return Ok(None);
                    } else if intent == Intent::Unset {
                        return Ok(Some(Anchor::temporary(Value::NULL)));
                    }
                    self.permit_dynamic(class, name)?;
                    object.with_dynamic_properties(|properties| properties.add(name, Value::NULL));
                    if intent == Intent::ReadWrite {
                        self.warn_undefined_property(class, name)?;
                    }
                }
                Ok(Some(Anchor::Dynamic(object.clone(), name.clone())))
            }
        }
    }

    /// What a nested write goes on with when the property cannot be changed in place: an object, or a reference
    /// from a getter. Anything else is an error or has no effect.
    pub(crate) fn overloaded_property(&mut self, object: &Object, name: &Str, intent: Intent) -> Result<Value> {
        if self.is_claimed(object, name, self.scope()) {
            return self.touch_claimed(object, name, super::Touch::Enter);
        }
        let (class, scope) = (self.class_of(object), self.scope());
        let access = Access { object, name, scope, operation: Operation::Modify };
        if let Some(value) = self.divert(access, |vm, real| vm.overloaded_property(real, name, intent))? {
            return Ok(value);
        }
        let found = class.find_property(name, scope);
        let is_usable = |value: &Value| value.as_reference().is_some() || value.as_object().is_some();
        if let Found::Declared(property) = found {
            let stored = property.slot().map_or(Value::UNDEF, |slot| object.get(slot).unref());
            if property.has_hooks() {
                let value = match self.start_read(object, name, hathi_bytecode::Fetch::Read, scope)? {
                    super::Read::Value(value) => value,
                    super::Read::Call(accessor) => self.call_accessor(accessor, None)?,
                };
                if value.as_object().is_none() {
                    property.check_settable(scope, "indirectly modify")?;
                }
                return Some(value)
                    .filter(is_usable)
                    .ok_or_else(|| Error::error(format!("Indirect modification of {class}::${name} is not allowed")));
            }
            if stored.as_object().is_some() || stored.tag() == Tag::Uninit && intent == Intent::Unset {
                return Ok(stored);
            }
            if stored.tag() != Tag::Undef || class.magic.get.is_none() {
                let refusal =
                    property.check_settable(scope, "indirectly modify").err().filter(|_| !property.is_readonly());
                return Err(refusal.unwrap_or_else(|| readonly("indirectly modify", property)));
            }
        }
        let value = match (self.magic(object, &class.magic.get, name), found) {
            (Some(accessor), Found::Declared(property)) => self.magic_value_for(accessor, property)?,
            (Some(accessor), _) => self.call_accessor(accessor, None)?,
            (None, _) => Value::NULL,
        };
        if !is_usable(&value) {
            self.raise(
                Level::NOTICE,
                format!("Indirect modification of overloaded property {class}::${name} has no effect"),
            )?;
        }
        Ok(value)
    }
}
