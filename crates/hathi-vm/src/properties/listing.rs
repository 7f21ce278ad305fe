//! An object's properties as a whole.

use hathi_bytecode::Fetch;
use hathi_heap::{Array, Key, KeyRef, Object, Str, Value, integer_key};

use super::Found;
use crate::builtin::Purpose;
use crate::lazy::{Laziness, behind_proxies};
use crate::{ClassRef, Error, Level, Property, Result, Vm};

/// The same entries under the keys of an array, where `"1"` is `1`.
pub(crate) fn with_array_keys(properties: Array) -> Array {
    if !properties.entries().any(|(key, _)| matches!(key, KeyRef::Str(name) if integer_key(name).is_some())) {
        return properties;
    }
    properties.iter().map(|(key, value)| (Key::normalized(key.into_str()), value.copy_element())).collect()
}

/// The same entries under the names of properties, which are all strings.
pub(crate) fn with_property_keys(array: Array) -> Array {
    if array.keys().all(|key| key.as_str().is_some()) {
        array
    } else {
        array.iter().map(|(key, value)| (key.into_str(), value.copy_element())).collect()
    }
}

impl crate::Class {
    /// Its instance properties in the order that `foreach` gives them, virtual ones included.
    pub(crate) fn listed_properties(&'static self) -> &'static [&'static Property] {
        self.state.listed.get_or_init(|| {
            if self.properties.values().all(|property| property.is_static() || property.slot().is_some()) {
                return self.slots.clone();
            }
            let mut listed: Vec<&'static Property> = Vec::new();
            for class in self.lineage().collect::<Vec<_>>().into_iter().rev() {
                for &property in
                    class.properties.values().filter(|property| property.class == class && !property.is_static())
                {
                    let overridden = listed
                        .iter_mut()
                        .find(|earlier| earlier.name == property.name && earlier.root == property.root);
                    match overridden {
                        Some(earlier) => *earlier = property,
                        None => listed.push(property),
                    }
                }
            }
            listed.into()
        })
    }
}

fn stored_value(object: &Object, property: &Property) -> Option<Value> {
    property.slot().map(|slot| slot_copy(object, slot)).filter(|value| !value.is_undef())
}

impl Vm {
    /// What the slots and the dynamic properties hold, by mangled name.
    pub fn stored_properties(&self, object: &Object) -> Array {
        let class = self.class_of(object);
        let (slots, dynamic) = (&class.slots, object.dynamic_properties().unwrap_or_default());
        if slots.is_empty() {
            return dynamic;
        }
        let is_full = dynamic.is_empty() && (0..slots.len()).all(|slot| !object.get(slot as _).is_undef());
        if let Some(&shape) = class.state.slots_shape.get().filter(|_| is_full) {
            return Array::record(shape, |slot| slot_copy(object, slot as _));
        }
        let declared =
            slots.iter().zip(0..).map(|(property, slot)| (Key::Str(property.mangled.clone()), slot_copy(object, slot)));
        let properties: Array = declared
            .filter(|(_, value)| !value.is_undef())
            .chain(dynamic.iter().map(|(name, value)| (name, value.copy_element())))
            .collect();
        if let Some(shape) = properties.shape().filter(|_| is_full && properties.len() == slots.len()) {
            class.state.slots_shape.get_or_init(|| shape);
        }
        properties
    }

    /// The properties by mangled name, as hooks, `__debugInfo` and built-in classes show them for a purpose.
    pub fn properties(&mut self, object: &Object, purpose: Purpose) -> Result<Array> {
        let class = self.class_of(object);
        if let Some(method) = class.magic.debug_info.as_ref().filter(|_| purpose == Purpose::Debug) {
            let shown = self.call_on(object, method, [])?;
            if shown.is_null() {
                self.raise(
                    Level::DEPRECATED,
                    format!("Returning null from {class}::__debugInfo() is deprecated, return an empty array instead"),
                )?;
                return Ok(Array::new());
            }
            return shown.into_array().ok_or_else(|| Error::fatal("__debuginfo() must return an array"));
        }
        let object = &match Laziness::of(object) {
            Some(Laziness { instance: Some(instance), .. }) if purpose == Purpose::Debug => {
                return Ok(Array::from_iter([("instance", instance)]));
            }
            Some(laziness) if purpose == Purpose::Serialize && laziness.skips_on_serialize => behind_proxies(object),
            _ if matches!(purpose, Purpose::Debug | Purpose::Cast) => behind_proxies(object),
            _ => self.realize(object)?,
        };
        let calls_hooks = matches!(purpose, Purpose::Export | Purpose::Json)
            && class.listed_properties().iter().any(|property| property.get.is_some());
        let mut properties = self.stored_properties(object);
        if calls_hooks {
            properties = Array::new();
            for &property in class.listed_properties() {
                if purpose == Purpose::Export || property.is_visible_from(None) {
                    properties.extend(self.listed_value(object, property)?.map(|value| (&property.mangled, value)));
                }
            }
            properties.extend(object.dynamic_properties().unwrap_or_default().iter());
        }
        class.hooks.properties.map_or(Ok(properties.clone()), |hook| hook(self, object, purpose, properties))
    }

    /// The value that a listing shows for a property: its getter's, or what is stored, if anything is.
    pub(crate) fn listed_value(&mut self, object: &Object, property: &Property) -> Result<Option<Value>> {
        if property.get.is_some() {
            return self.read_property(object, &property.name, Fetch::Read, Some(property.class)).map(Some);
        }
        Ok(stored_value(object, property))
    }

    /// `get_object_vars`: the properties that the innermost PHP code may see, under array keys.
    pub fn visible_properties(&mut self, object: &Object) -> Result<Array> {
        self.visible_by(object, Vm::listed_value)
    }

    /// The same as they are stored, so that no hook runs.
    pub fn visible_stored_properties(&mut self, object: &Object) -> Result<Array> {
        self.visible_by(object, |_, object, property| Ok(stored_value(object, property)))
    }

    fn visible_by(
        &mut self,
        object: &Object,
        value_of: impl Fn(&mut Vm, &Object, &Property) -> Result<Option<Value>>,
    ) -> Result<Array> {
        let object = &self.realize(object)?;
        let (class, scope) = (self.class_of(object), self.user_scope());
        if class.hooks.numeric_text.is_some() {
            // An object that stands for a scalar has no properties but those that it shows.
            return self.properties(object, Purpose::Cast);
        }
        let mut visible = Array::with_capacity(class.slots.len());
        for &property in class.listed_properties().iter().filter(|property| property.is_meant_in(class, scope)) {
            visible.extend(value_of(self, object, property)?.map(|value| (&property.name, value)));
        }
        for (name, value) in &object.dynamic_properties().unwrap_or_default() {
            visible.add(name, value.copy_element());
        }
        Ok(with_array_keys(visible))
    }

    /// The dynamic property at or after a position, with the position after it.
    pub(crate) fn next_dynamic_property(object: &Object, position: usize) -> Option<(usize, Str)> {
        let properties = object.dynamic_properties()?;
        let position = properties.seek(position)?;
        Some((position + 1, properties.key_at(position)?.to_key().into_str()))
    }
}

impl Property {
    /// Whether its name means this very property on an object of `class`, to code in `scope`.
    pub(crate) fn is_meant_in(&self, class: ClassRef, scope: Option<ClassRef>) -> bool {
        if scope.is_none_or(|scope| scope == class) && self.class == class {
            return scope.is_some() || self.modifiers.contains(hathi_bytecode::Modifiers::PUBLIC);
        }
        matches!(class.find_property(&self.name, scope), Found::Declared(found) if std::ptr::eq(found, self))
    }
}

/// A slot's value for another container: a reference stays one only if something else holds it.
fn slot_copy(object: &Object, slot: u32) -> Value {
    let value = object.get(slot);
    if value.as_reference().is_some_and(|reference| reference.holders() == 2) { value.unref() } else { value }
}
