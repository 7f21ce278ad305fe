//! Static properties.

use hathi_bytecode::{ClassKind, Fetch};
use hathi_heap::{Str, Value};

use crate::class::Storage;
use crate::place::{Anchor, Target};
use crate::{ClassRef, Error, Level, Property, Result, Vm};

impl Property {
    /// What a static property holds: undefined, a reference or a value. Its class must have been initialised.
    pub fn static_value(&self) -> Value {
        if let Storage::Static(value) = &self.storage { value.borrow().clone() } else { Value::UNDEF }
    }
}

impl Vm {
    /// `class::$name` as code in `scope` sees it, with its class initialised.
    pub fn static_property(
        &mut self,
        class: ClassRef,
        name: &Str,
        scope: Option<ClassRef>,
    ) -> Result<&'static Property> {
        let property = match class.properties.get_str(name) {
            Some(property) if !property.is_visible_from(scope) => return Err(property.hidden_in(class)),
            Some(&property) if property.is_static() => property,
            _ => return Err(Error::error(format!("Access to undeclared static property {class}::${name}"))),
        };
        self.initialize_class(class)?;
        if class.kind() == ClassKind::Trait {
            let message = format!(
                "Accessing static trait property {property} is deprecated, it should only be accessed on a class using the trait"
            );
            self.raise(Level::DEPRECATED, message)?;
        }
        Ok(property)
    }

    pub(crate) fn read_static(&mut self, class: ClassRef, name: &Str, mode: Fetch) -> Result<Value> {
        let scope = self.scope();
        let is_there = class
            .properties
            .get_str(name)
            .is_some_and(|property| property.is_static() && property.is_visible_from(scope));
        if !is_there && mode.is_quiet() {
            return Ok(crate::dims::as_fetched(Value::NULL, mode));
        }
        let property = self.static_property(class, name, scope)?;
        match property.static_value().unref() {
            value if value.is_undef() && !mode.is_quiet() => Err(property.uninitialized()),
            value => Ok(crate::dims::as_fetched(value, mode)),
        }
    }

    /// Assigns a static property, whoever may see it.
    pub fn set_static(&mut self, property: &'static Property, value: Value) -> Result<()> {
        self.store(&Target::at(Anchor::Static(property)), value).map(drop)
    }
}
