//! Writing to variables, elements and properties, at any depth.
//!
//! Warnings and magic methods run PHP code in the middle of a write, and that code may change or free
//! anything on the path. So the walk keeps no pointer. It keeps a [`Target`]: an anchor that it holds
//! or can find again, and the array keys from there. Each look and each store walks those keys afresh,
//! with no PHP code in between.
#![allow(unsafe_code)]

mod operations;
mod walk;

use hathi_heap::{Key, Object, Place, Ref, Str, Value};
use smallvec::SmallVec;

pub(crate) use walk::{Access, Intent, Path, Start};

use crate::class::Storage;
use crate::variables::Home;
use crate::{Error, Property, Result, Vm};

pub(crate) enum Anchor {
    Variable(Home),
    Static(&'static Property),
    Slot(Object, &'static Property),
    Dynamic(Object, Str),
    /// A reference's content.
    Content(Ref),
}

impl Anchor {
    /// A value that lives nowhere, unless it is a reference.
    pub fn temporary(value: Value) -> Anchor {
        Anchor::Content(
            value
                .as_reference()
                .cloned()
                .unwrap_or_else(|| Ref::new(if value.is_undef() { Value::NULL } else { value })),
        )
    }
}

pub(crate) struct Target {
    anchor: Anchor,
    keys: SmallVec<[Key; 3]>,
}

impl Target {
    pub fn at(anchor: Anchor) -> Target {
        Target { anchor, keys: SmallVec::new() }
    }

    /// The declared property that it is, if it is one.
    fn property(&self) -> Option<&'static Property> {
        match self.anchor {
            Anchor::Static(property) | Anchor::Slot(_, property) if self.keys.is_empty() => Some(property),
            _ => None,
        }
    }

    /// The reference whose content it is, if it is one's.
    fn reference(&self) -> Option<&Ref> {
        if let (Anchor::Content(reference), true) = (&self.anchor, self.keys.is_empty()) {
            Some(reference)
        } else {
            None
        }
    }
}

impl Vm {
    /// What is at the target: undefined, a reference or a value.
    fn look(&mut self, target: &Target) -> Value {
        let start = match &target.anchor {
            Anchor::Variable(home) => self.peek_variable(home),
            Anchor::Static(property) => property.static_value(),
            Anchor::Slot(object, property) => property.slot().map_or(Value::UNDEF, |slot| object.get(slot)),
            Anchor::Dynamic(object, name) => object.get_dynamic(name).unwrap_or(Value::UNDEF),
            Anchor::Content(reference) => reference.get(),
        };
        let element = |parent: Value, key| Some(parent.unref().as_array()?.get(key)?.to_value());
        target.keys.iter().try_fold(start, element).unwrap_or(Value::UNDEF)
    }

    /// As [`Vm::look`], before a write. A reference in an array is taken only once that array is separated,
    /// which makes it a plain value if nothing else holds it.
    fn look_to_write(&mut self, target: &Target) -> Value {
        let value = self.look(target);
        if value.as_reference().is_none() || target.keys.is_empty() && !matches!(target.anchor, Anchor::Dynamic(..)) {
            return value;
        }
        drop(value);
        self.change(target, |place| place.peek().to_value()).unwrap_or(Value::UNDEF)
    }

    /// Walks to the target, separating arrays and creating the last element. `None` if PHP code has meanwhile
    /// put something other than an array on the way. `change` runs no PHP code, and returns what it displaces.
    fn change<T>(&mut self, target: &Target, change: impl FnOnce(&mut Place) -> T) -> Option<T> {
        let in_table = |mut table: Place<'static>, name: &Str| table.element(name).map(|_| table);
        let mut variables = Value::UNDEF;
        // SAFETY: nothing else touches the path until `change` returns, and what it displaces is dropped after that.
        let mut place: Place<'static> = unsafe {
            match &target.anchor {
                &Anchor::Variable(Home::Register(scope, id, register)) => {
                    Place::register(&mut *std::ptr::from_mut(self.stack_of_mut(scope).register_mut(id, register)))
                }
                Anchor::Variable(Home::Table(owner, name)) => {
                    variables = std::mem::take(self.variable_table(*owner)).into();
                    in_table(Place::register(&mut *std::ptr::from_mut(&mut variables)), name)?
                }
                Anchor::Static(Property { storage: Storage::Static(value), .. }) => {
                    Place::register(&mut *value.as_ptr())
                }
                Anchor::Static(_) => return None,
                Anchor::Slot(object, property) => Place::property(object, property.slot()?),
                Anchor::Dynamic(object, name) => in_table(Place::dynamic_properties(object), name)?,
                Anchor::Content(reference) => Place::content(reference),
            }
        };
        let (last, inner) = target.keys.split_last().map_or((None, &[][..]), |(last, inner)| (Some(last), inner));
        let is_there = inner.iter().all(|key| {
            place.follow_reference();
            place.existing_element(key)
        });
        let is_there = is_there
            && last.is_none_or(|key| {
                place.follow_reference();
                place.element(key).is_some()
            });
        let result = is_there.then(|| change(&mut place));
        if let Anchor::Variable(Home::Table(owner, _)) = target.anchor {
            *self.variable_table(owner) = variables.into_array().unwrap_or_default();
        }
        result
    }

    /// Moves the target into the reference that is there, if one is, and gives the value.
    fn follow(&mut self, target: &mut Target) -> Value {
        let value = self.look_to_write(target);
        if let Some(reference) = value.as_reference() {
            *target = Target::at(Anchor::Content(reference.clone()));
        }
        value.unref()
    }

    /// Assigns as `=` does, and gives the value as it was stored.
    pub(crate) fn store(&mut self, target: &Target, mut value: Value) -> Result<Value> {
        let strict = self.assigns_strictly();
        if let Some(property) = target.property() {
            value = self.coerce_for_property(property, value, strict)?;
        }
        match self.look_to_write(target).into_reference().or_else(|| target.reference().cloned()) {
            Some(reference) => {
                value = self.coerce_for_reference(&reference, value, strict)?;
                reference.set(&value);
            }
            None => drop(self.change(target, |place| place.replace(value.clone()))),
        }
        Ok(value)
    }

    /// Binds as `=&` does.
    pub(crate) fn bind(&mut self, target: &Target, reference: Ref) -> Result<()> {
        if let Some(property) = target.property() {
            self.admit_reference(property, &reference, self.assigns_strictly())?;
        }
        self.rebind(target, reference.into())
    }

    /// Replaces what is at the target, reference or not, keeping references' lists of typed properties right.
    pub(crate) fn rebind(&mut self, target: &Target, value: Value) -> Result<()> {
        let holder = self.typed_holder(target);
        if let (Some(holder), Some(reference)) = (holder, value.as_reference()) {
            reference.add_typed_property(holder);
        }
        let old = self.change(target, |place| place.replace(value));
        if let (Some(holder), Some(reference)) = (holder, old.as_ref().and_then(Value::as_reference)) {
            reference.remove_typed_property(holder);
        }
        Ok(())
    }

    fn typed_holder(&self, target: &Target) -> Option<hathi_heap::TypedProperty> {
        let property = target.property()?;
        property.as_holder(if let Anchor::Slot(object, _) = &target.anchor {
            self.class_of(object)
        } else {
            property.class
        })
    }

    /// The reference at the target, which is made one if need be.
    pub(crate) fn reference_at(&mut self, target: &Target) -> Result<Ref> {
        let value = self.look_to_write(target);
        if let Some(reference) = value.as_reference().or(target.reference()) {
            return Ok(reference.clone());
        }
        if let Some(property) =
            target.property().filter(|property| value.is_undef() && !property.allows(hathi_bytecode::TypeMask::NULL))
        {
            return Err(Error::error(format!(
                "Cannot access uninitialized non-nullable property {property} by reference"
            )));
        }
        drop(value);
        let reference = self.change(target, |place| place.make_reference()).unwrap_or_else(|| Ref::new(Value::NULL));
        self.typed_holder(target).inspect(|&holder| reference.add_typed_property(holder));
        Ok(reference)
    }

    /// A reference to an element of the array in a reference.
    pub fn element_reference(&mut self, array: &Ref, key: Key) -> Result<Ref> {
        self.reference_at(&Target { anchor: Anchor::Content(array.clone()), keys: SmallVec::from_iter([key]) })
    }
}
