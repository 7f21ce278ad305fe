//! Reading and writing a property that native code has found already, as its own class would.

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Tag, Value};

use crate::lazy::Laziness;
use crate::{ClassRef, Property, Result, Vm};

impl Vm {
    /// The property's slot and what that holds, if no rule but its type stands between the two.
    #[inline(always)]
    fn plain_slot(&self, object: &Object, property: &Property) -> Option<(u32, Value)> {
        let (class, slot) = (self.class_of(object), property.slot()?);
        let is_plain = class.slots.get(slot as usize).is_some_and(|&own| std::ptr::eq(own, property))
            && !property.has_hooks()
            && class.hooks.claims_property.is_none()
            && Laziness::of(object).is_none();
        is_plain.then(|| (slot, object.get(slot))).filter(|(_, value)| !matches!(value.tag(), Tag::Undef | Tag::Ref))
    }

    /// As [`Vm::read_property`], in a scope that sees the property.
    #[inline]
    pub fn read_known(&mut self, object: &Object, property: &Property, scope: ClassRef) -> Result<Value> {
        match self.plain_slot(object, property) {
            Some((_, value)) if !value.is_undef() => Ok(value),
            _ => self.read_property(object, &property.name, Fetch::Read, Some(scope)),
        }
    }

    /// As [`Vm::write_property`], in a scope that may set the property. It has had no effect if it needs a frame.
    #[inline]
    pub fn write_known(&mut self, object: &Object, property: &Property, value: Value, scope: ClassRef) -> Result<()> {
        let fits = !property.is_readonly() && property.ty.as_ref().is_none_or(|check| check.surely_fits(&value));
        if let Some((slot, _)) = self.plain_slot(object, property).filter(|_| fits) {
            object.set(slot, value);
            return Ok(());
        }
        self.require_frame()?;
        self.write_property(object, &property.name, value, Some(scope)).map(drop)
    }
}
