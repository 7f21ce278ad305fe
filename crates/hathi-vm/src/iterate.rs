//! `foreach` over arrays, properties, iterators and generators.
//!
//! A loop's whole state is its subject and one integer, so it fits in two registers.

use std::ops::ControlFlow;

use hathi_heap::{Object, Value};

use crate::classes::Generator;
use crate::objects::Iteration;
use crate::place::{Anchor, Intent, Target};
use crate::{Error, Found, Property, Result, Vm};

/// What a loop wants of each step.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub key: bool,
    pub reference: bool,
}

impl Wanted {
    pub const COPIES: Wanted = Wanted { key: true, reference: false };
}

/// A key and a value; the key is null unless it was wanted.
pub(crate) type Element = (Value, Value);

impl crate::Class {
    /// A method without arguments that iterating calls, if it is an instance method.
    #[inline]
    pub fn iterator_method(&'static self, name: &str) -> Option<&'static crate::FunctionRef> {
        let found = self.protocols().iteration.method(name.as_bytes()).or_else(|| self.method(name.as_bytes()));
        found.filter(|method| !method.is_static())
    }
}

impl Vm {
    /// Whether the value is an array or a `Traversable`.
    pub fn is_iterable(&self, value: &Value) -> bool {
        let is_traversable = |object| !matches!(self.class_of(object).protocols().iteration, Iteration::Properties);
        value.as_array().is_some() || value.as_object().is_some_and(is_traversable)
    }

    /// Visits each key and value of an array or an object, as `foreach` does.
    pub fn iterate(
        &mut self,
        subject: &Value,
        mut visit: impl FnMut(&mut Vm, Value, Value) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let subject = match subject.as_object() {
            Some(object) => self.start_iteration(object.clone(), false)?.into(),
            None => subject.clone(),
        };
        let mut position = 0;
        while let Some((key, value)) = self.next_element(&subject, &mut position, Wanted::COPIES)? {
            if visit(self, key, value)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Follows `getIterator` to what is really iterated, and rewinds that.
    pub(crate) fn start_iteration(&mut self, mut object: Object, by_reference: bool) -> Result<Object> {
        loop {
            let class = self.class_of(&object);
            match &class.protocols().iteration {
                Iteration::Properties => return self.realize(&object),
                Iteration::Generator => return Generator::check_traversable(&object, by_reference).map(|()| object),
                Iteration::Iterator { current, .. }
                    if by_reference && !(current.builtin.is_some() && class.hooks.element.is_some()) =>
                {
                    return Err(Error::error("An iterator cannot be used with foreach by reference"));
                }
                Iteration::Iterator { is_builtin: true, .. } if class.hooks.step.is_some() && !by_reference => {
                    return Ok(object);
                }
                Iteration::Iterator { rewind, .. } => return self.call_on(&object, rewind, []).map(|_| object),
                Iteration::Aggregate(get_iterator) => {
                    let inner = Some(self.call_on(&object, get_iterator, [])?).filter(|inner| self.is_iterable(inner));
                    object = inner.and_then(Value::into_object).filter(|inner| *inner != object).ok_or_else(|| {
                        Error::exception("Exception", format!("Objects returned by {class}::getIterator() must be traversable or implement interface Iterator"))
                    })?;
                }
            }
        }
    }

    /// One step over an array by value, or over what [`Vm::start_iteration`] gave. `position` starts at zero.
    pub(crate) fn next_element(
        &mut self,
        subject: &Value,
        position: &mut usize,
        wanted: Wanted,
    ) -> Result<Option<Element>> {
        let Some(object) = subject.as_object() else {
            let Some(array) = subject.as_array() else { return Ok(None) };
            return Ok(array.next_value(*position).map(|(at, value)| {
                *position = at + 1;
                (array.key_at(at).map(|key| key.to_key()).into(), value.deref_value())
            }));
        };
        let class = self.class_of(object);
        let has_started = *position != 0;
        match &class.protocols().iteration {
            Iteration::Properties | Iteration::Aggregate(_) => self.next_property(object, position, wanted),
            Iteration::Generator => {
                *position = 1;
                if has_started {
                    self.advance_generator(object, &Value::NULL)?;
                } else {
                    self.drive(object)?;
                }
                Ok(Generator::element(object, wanted.reference))
            }
            Iteration::Iterator { is_builtin: true, .. }
                if let Some(step) = class.hooks.step.filter(|_| !wanted.reference) =>
            {
                step(self, object, position)
            }
            Iteration::Iterator { valid, current, key, next, .. } => {
                *position = 1;
                if has_started {
                    self.call_quickly(object, next, [])?;
                }
                if !hathi_ops::to_bool(&self.call_quickly(object, valid, [])?) {
                    return Ok(None);
                }
                let mut value = self.call_quickly(object, current, [])?;
                let key =
                    if wanted.key || wanted.reference { self.call_quickly(object, key, [])? } else { Value::NULL };
                if let Some(hook) = class.hooks.element.filter(|_| wanted.reference) {
                    value = hook(self, object, Some(&key))?.into();
                }
                Ok(Some((key, value)))
            }
        }
    }

    fn next_property(&mut self, object: &Object, position: &mut usize, wanted: Wanted) -> Result<Option<Element>> {
        let (class, scope) = (self.class_of(object), self.user_scope());
        let declared = class.listed_properties();
        while let Some(&property) = declared.get(*position) {
            *position += 1;
            if !property.is_meant_in(class, scope) {
                continue;
            }
            let value = if wanted.reference {
                self.listed_reference(object, property)?
            } else {
                self.listed_value(object, property)?.map(Value::unref)
            };
            if let Some(value) = value {
                return Ok(Some((Value::from(&property.name), value)));
            }
        }
        let name = loop {
            let Some((after, name)) = Vm::next_dynamic_property(object, *position - declared.len()) else {
                return Ok(None);
            };
            *position = declared.len() + after;
            // A private property of the running class hides a dynamic one of its name.
            if !matches!(class.find_property(&name, scope), Found::Declared(_)) {
                break name;
            }
        };
        let value = match wanted.reference {
            true => self.reference_at(&Target::at(Anchor::Dynamic(object.clone(), name.clone())))?.into(),
            false => object.get_dynamic(&name).map_or(Value::NULL, Value::unref),
        };
        let start =
            if name.starts_with(b"\0") { name.iter().rposition(|&byte| byte == 0).map_or(0, |at| at + 1) } else { 0 };
        Ok(Some((name.slice(start..name.len()).into(), value)))
    }

    fn listed_reference(&mut self, object: &Object, property: &'static Property) -> Result<Option<Value>> {
        if property.get.is_none() && property.slot().is_none_or(|slot| object.get(slot).is_undef()) {
            return Ok(None);
        }
        if property.has_hooks() {
            if !property.get.as_ref().is_some_and(|get| get.decl.returns_reference) {
                return Err(Error::error(format!(
                    "Cannot create reference to property {}::${}",
                    self.class_of(object),
                    property.name
                )));
            }
            return self.overloaded_property(object, &property.name, Intent::Write).map(Some);
        }
        if property.is_readonly() {
            return Err(Error::error(format!("Cannot acquire reference to readonly property {property}")));
        }
        property.check_settable(self.scope(), "indirectly modify")?;
        self.reference_at(&Target::at(Anchor::Slot(object.clone(), property))).map(|reference| Some(reference.into()))
    }
}
