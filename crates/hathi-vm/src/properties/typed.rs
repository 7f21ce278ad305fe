//! The types of properties, which also bind the references that properties hold.

use hathi_bytecode::TypeMask;
use hathi_heap::{Object, Ref, TypedProperty, Value};

use crate::place::{Anchor, Target};
use crate::{ClassRef, Error, Property, Result, TypeCheck, Vm};

/// Marks a [`TypedProperty`]'s slot as a position among its class's properties.
const STATIC: u32 = 1 << 31;

impl Property {
    /// How a reference records that this property holds it, if it is typed. `class` is the object's.
    pub(crate) fn as_holder(&self, class: ClassRef) -> Option<TypedProperty> {
        self.ty.as_ref()?;
        let slot = self.slot().or_else(|| Some(STATIC | class.properties.position(&self.name)? as u32))?;
        Some(TypedProperty { class: class.id, slot })
    }

    /// `property Class::$name of type T`
    pub(crate) fn with_type(&self) -> String {
        format!("property {self} of type {}", self.ty.as_ref().map(|check| check.ty.to_string()).unwrap_or_default())
    }

    pub(crate) fn allows(&self, mask: TypeMask) -> bool {
        self.ty.as_ref().is_none_or(|check| check.ty.mask.contains(mask))
    }
}

impl Vm {
    /// The typed properties that hold a reference.
    pub(crate) fn holders(&self, reference: &Ref) -> Vec<(&'static Property, &'static TypeCheck)> {
        reference.typed_properties().filter_map(|holder| self.holder(holder)).collect()
    }

    fn holder(&self, TypedProperty { class, slot }: TypedProperty) -> Option<(&'static Property, &'static TypeCheck)> {
        let class = self.symbols.by_id.get(class.index()).copied().flatten()?;
        let property = *if slot & STATIC == 0 {
            class.slots.get(slot as usize)
        } else {
            class.properties.values().nth((slot & !STATIC) as usize)
        }?;
        Some((property, property.ty.as_ref()?))
    }

    /// Whether every property that holds the reference is known to take the value as it is.
    pub fn holders_admit(&self, reference: &Ref, value: &Value) -> bool {
        reference.typed_properties().filter_map(|holder| self.holder(holder)).all(|(_, check)| check.surely_fits(value))
    }

    /// Whether the running code assigns strictly. Built-ins do not.
    pub(crate) fn assigns_strictly(&self) -> bool {
        !self.stack.is_empty() && self.stack.frame().function().decl.strict_types
    }

    pub(crate) fn coerce_for_property(&mut self, property: &Property, value: Value, strict: bool) -> Result<Value> {
        let Some(check) = property.ty.as_ref().filter(|check| !check.surely_fits(&value)) else { return Ok(value) };
        self.coerce(&value, check, strict, None)?.ok_or_else(|| self.cannot_assign(&value, &property.with_type()))
    }

    fn cannot_assign(&self, value: &Value, target: &str) -> Error {
        Error::type_error(format!("Cannot assign {} to {target}", self.value_name(value)))
    }

    /// The value as every property that holds the reference takes it.
    pub(crate) fn coerce_for_reference(&mut self, reference: &Ref, value: Value, strict: bool) -> Result<Value> {
        let mut agreed: Option<(&Property, Value)> = None;
        for (property, check) in self.holders(reference) {
            let coerced = self.coerce(&value, check, strict, None)?;
            let coerced = coerced
                .ok_or_else(|| self.cannot_assign(&value, &format!("reference held by {}", property.with_type())))?;
            let (first, earlier) = agreed.get_or_insert((property, coerced.clone()));
            if earlier.tag().is_str() != coerced.tag().is_str()
                || !coerced.tag().is_str() && earlier.tag() != coerced.tag()
            {
                let both = format!("{} and {}", first.with_type(), property.with_type());
                return Err(self.cannot_assign(
                    &value,
                    &format!("reference held by {both}, as this would result in an inconsistent type conversion"),
                ));
            }
        }
        Ok(agreed.map_or(value, |(_, coerced)| coerced))
    }

    /// Assigns through a reference, respecting the types of properties that hold it.
    #[inline]
    pub fn assign(&mut self, reference: &Ref, value: impl Into<Value>) -> Result<()> {
        let mut value = value.into();
        if reference.is_typed() && !self.holders_admit(reference, &value) {
            value = self.coerce_for_reference(reference, value, self.assigns_strictly())?;
        }
        // A destructor runs inside the built-in that assigns, as it does in PHP.
        if reference.replace(value).release() { self.finish_releases() } else { Ok(()) }
    }

    /// Puts a value or a reference into a property's slot, past hooks and visibility, checking its type strictly.
    pub fn restore_property(&mut self, object: &Object, property: &'static Property, mut value: Value) -> Result<()> {
        match value.as_reference() {
            Some(reference) => self.admit_reference(property, reference, true)?,
            None => value = self.coerce_for_property(property, value, true)?,
        }
        self.rebind(&Target::at(Anchor::Slot(object.clone(), property)), value)
    }

    /// Checks, and if it may coerces, the content of a reference that a property is about to hold.
    pub(crate) fn admit_reference(&mut self, property: &Property, reference: &Ref, strict: bool) -> Result<()> {
        let value = reference.get();
        let coerced = self.coerce_for_property(property, value.clone(), strict)?;
        match self.holders(reference).first() {
            Some((holder, _)) if coerced.tag() != value.tag() => {
                let (given, holder, property) = (self.type_name(&value), holder.with_type(), property.with_type());
                Err(Error::type_error(format!(
                    "Reference with value of type {given} held by {holder} is not compatible with {property}"
                )))
            }
            _ => {
                reference.set(coerced);
                Ok(())
            }
        }
    }
}
