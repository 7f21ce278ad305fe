//! Reading a property, and asking whether it is set.

use hathi_bytecode::Fetch;
use hathi_heap::{Object, Str, Tag, Value};

use super::divert::{Access, Operation};
use super::{Accessor, Found};
use crate::{ClassRef, Error, Level, Property, Result, Vm};

/// How far a read has got.
pub(crate) enum Read {
    Value(Value),
    /// The result of this call is the value.
    Call(Accessor),
}

/// What the object itself has under a name.
enum Stored {
    Value(Value),
    Hooked(Accessor),
    /// Typed and never assigned, which keeps magic methods out.
    Uninitialized(&'static Property),
    Missing,
}

impl Vm {
    /// `$object->name` in the running scope.
    pub fn get_property(&mut self, object: &Object, name: &Str) -> Result<Value> {
        self.read_property(object, name, Fetch::Read, self.scope())
    }

    /// Whether the running scope sees a value under the name, null included, or `__isset` says there is one.
    pub fn has_property(&mut self, object: &Object, name: &Str) -> Result<bool> {
        let access = Access { object, name, scope: self.scope(), operation: Operation::Test };
        if self.is_claimed(object, name, access.scope) {
            return self.has_claimed_property(object, name);
        }
        if let Some(answer) = self.divert(access, |vm, real| vm.has_property(real, name))? {
            return Ok(answer);
        }
        let found = self.class_of(object).find_property(name, access.scope);
        match self.stored(object, name, found)? {
            Stored::Value(_) | Stored::Hooked(_) => Ok(true),
            Stored::Uninitialized(_) => Ok(false),
            Stored::Missing => Ok(hathi_ops::to_bool(&self.read_missing_quietly(object, name, Fetch::Isset)?)),
        }
    }

    /// `$object->name` in a scope; for [`Fetch::Isset`] and [`Fetch::Empty`], the result of that test.
    pub fn read_property(
        &mut self,
        object: &Object,
        name: &Str,
        mode: Fetch,
        scope: Option<ClassRef>,
    ) -> Result<Value> {
        match self.start_read(object, name, mode, scope)? {
            Read::Value(value) => Ok(value),
            Read::Call(accessor) => self.call_accessor(accessor, None).map(Value::unref),
        }
    }

    fn stored(&self, object: &Object, name: &Str, found: Found) -> Result<Stored> {
        let property = match found {
            Found::Declared(property) => property,
            Found::Hidden(_) => return Ok(Stored::Missing),
            Found::Static | Found::Dynamic => {
                return Ok(object.get_dynamic(name).map_or(Stored::Missing, |value| Stored::Value(value.unref())));
            }
        };
        let (class, uses_hooks) = (self.class_of(object), self.uses_hooks(object, property));
        match (&property.get, property.slot()) {
            (Some(method), _) if uses_hooks => {
                Ok(Stored::Hooked(Accessor { method, object: object.clone(), name: None }))
            }
            (_, None) if uses_hooks => Err(Error::error(format!("Property {class}::${name} is write-only"))),
            (_, None) => Err(Error::error(format!("Must not read from virtual property {class}::${name}"))),
            (_, Some(slot)) => Ok(match object.get(slot) {
                value if value.tag() == Tag::Uninit || value.is_undef() && property.has_hooks() => {
                    Stored::Uninitialized(property)
                }
                value if value.is_undef() => Stored::Missing,
                value => Stored::Value(value.unref()),
            }),
        }
    }

    pub(crate) fn start_read(
        &mut self,
        object: &Object,
        name: &Str,
        mode: Fetch,
        scope: Option<ClassRef>,
    ) -> Result<Read> {
        if self.is_claimed(object, name, scope) {
            return self.touch_claimed(object, name, super::Touch::Fetch(mode)).map(Read::Value);
        }
        let operation = match mode {
            Fetch::Quiet => Operation::ReadQuietly,
            Fetch::Isset | Fetch::Empty => Operation::Test,
            _ => Operation::Read,
        };
        if let Some(value) = self
            .divert(Access { object, name, scope, operation }, |vm, real| vm.read_property(real, name, mode, scope))?
        {
            return Ok(Read::Value(value));
        }
        if let Some(complaint) = self.incomplete_complaint(object, "access a property") {
            return self.warning(complaint).map(|()| Read::Value(crate::dims::as_fetched(Value::NULL, mode)));
        }
        let class = self.class_of(object);
        let found = self.find_property(class, name, scope, mode.is_quiet() || class.magic.get.is_some())?;
        let value = match self.stored(object, name, found)? {
            Stored::Value(value) => value,
            Stored::Hooked(accessor) if matches!(mode, Fetch::Isset | Fetch::Empty) => {
                self.call_accessor(accessor, None)?.unref()
            }
            Stored::Hooked(accessor) => return Ok(Read::Call(accessor)),
            Stored::Uninitialized(_) if mode.is_quiet() => Value::NULL,
            Stored::Uninitialized(property) => return self.report_unset(class, name, Found::Declared(property)),
            Stored::Missing if mode.is_quiet() => {
                return self.read_missing_quietly(object, name, mode).map(Read::Value);
            }
            Stored::Missing => match (self.magic(object, &class.magic.get, name), found) {
                (Some(accessor), Found::Declared(property)) if property.ty.is_some() => {
                    self.magic_value_for(accessor, property)?.unref()
                }
                (Some(accessor), _) => return Ok(Read::Call(accessor)),
                (None, _) => return self.report_unset(class, name, found),
            },
        };
        Ok(Read::Value(crate::dims::as_fetched(value, mode)))
    }

    /// What `__get` gives for a typed property that was unset, which has to fit the type.
    pub(super) fn magic_value_for(&mut self, accessor: Accessor, property: &Property) -> Result<Value> {
        let (class, strict) = (self.class_of(&accessor.object), accessor.method.decl.strict_types);
        let returned = self.call_accessor(accessor, None)?;
        let (Some(check), value) = (&property.ty, returned.deref_value()) else { return Ok(returned) };
        let coerced = self.coerce(&value, check, strict, None)?.ok_or_else(|| {
            let given = self.type_name(&value);
            Error::type_error(format!("Value of type {given} returned from {class}::__get() must be compatible with unset property {property} of type {}", check.ty))
        })?;
        match returned.as_reference() {
            Some(reference) => self.assign(reference, coerced).map(|()| returned.clone()),
            None => Ok(coerced),
        }
    }

    fn report_unset(&mut self, class: ClassRef, name: &Str, found: Found) -> Result<Read> {
        match found {
            Found::Hidden(property) => Err(property.hidden_in(class)),
            Found::Declared(property) if property.ty.is_some() => Err(property.uninitialized()),
            Found::Dynamic if name.starts_with(b"\0") => {
                self.find_property(class, name, None, false).map(|_| Read::Value(Value::NULL))
            }
            _ => self.warn_undefined_property(class, name).map(|()| Read::Value(Value::NULL)),
        }
    }

    pub(super) fn warn_undefined_property(&mut self, class: ClassRef, name: &Str) -> Result<()> {
        self.raise(Level::WARNING, format!("Undefined property: {class}::${name}"))
    }

    /// Asks `__isset`, and then `__get` if the value matters.
    fn read_missing_quietly(&mut self, object: &Object, name: &Str, mode: Fetch) -> Result<Value> {
        let class = self.class_of(object);
        let isset = self.magic(object, &class.magic.isset, name);
        let guard = isset.as_ref().and_then(Accessor::guard).filter(|_| mode == Fetch::Empty);
        let is_set = match isset {
            Some(accessor) => hathi_ops::to_bool(&self.call_accessor(accessor, None)?.unref()),
            None => mode == Fetch::Quiet,
        };
        if mode == Fetch::Isset {
            return Ok(is_set.into());
        }
        let Some(getter) = self.magic(object, &class.magic.get, name).filter(|_| is_set) else {
            return Ok(crate::dims::as_fetched(Value::NULL, mode));
        };
        self.guards.extend(guard.clone());
        let value = self.call_accessor(getter, None);
        if let Some(guard) = &guard {
            self.guards.remove(guard);
        }
        Ok(crate::dims::as_fetched(value?.unref(), mode))
    }
}
