//! Going down a path, one element or property at a time.

use hathi_bytecode::TypeMask;
use hathi_heap::{Array, Key, Object, Str, Value, View};
use smallvec::SmallVec;

use super::{Anchor, Target};
use crate::convert::KeyUse;
use crate::variables::Home;
use crate::{ClassRef, Error, Level, Result, Vm};

/// A [`hathi_bytecode::Place`] with its operands evaluated.
pub(crate) struct Path {
    pub start: Start,
    pub steps: SmallVec<[Access; 3]>,
}

pub(crate) enum Start {
    /// With the warning to give if it is read while undefined.
    Variable(Home, Str, hathi_bytecode::Scope),
    Value(Value),
    Static(ClassRef, Str),
}

pub(crate) enum Access {
    /// `None` is `[]`.
    Dim(Option<Value>),
    Property(Value),
}

/// Why a path is walked, which decides what happens to the parts that are missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    /// They are created.
    Write,
    /// They are created, with a warning.
    ReadWrite,
    /// The walk ends.
    Unset,
}

/// What a `[…]` step has found to index.
pub(super) enum Indexed {
    /// The target holds one.
    Array,
    Str,
    Object(Object),
    /// For an unset, nothing.
    Nothing,
}

impl Vm {
    /// The target that all steps but the last lead to, and that last step.
    pub(super) fn walk<'a>(
        &mut self,
        path: &'a Path,
        intent: Intent,
        is_assignment: bool,
    ) -> Result<(Target, Option<&'a Access>)> {
        let mut target = Target::at(match &path.start {
            Start::Variable(home, ..) => Anchor::Variable(home.clone()),
            Start::Value(value) => Anchor::temporary(value.clone()),
            Start::Static(class, name) => {
                let scope = self.scope();
                let property = self.static_property(class, name, scope)?;
                let value = property.static_value().unref();
                if value.is_undef() && intent == Intent::ReadWrite {
                    return Err(property.uninitialized());
                }
                if path.steps.is_empty()
                    || value.as_object().is_none() && !(value.is_undef() && intent == Intent::Unset)
                {
                    property.check_settable(
                        scope,
                        if path.steps.is_empty() && is_assignment { "modify" } else { "indirectly modify" },
                    )?;
                }
                Anchor::Static(property)
            }
        });
        if let Start::Variable(_, name, scope) = &path.start {
            let warns = intent == Intent::ReadWrite
                || intent == Intent::Unset && !path.steps.is_empty() && *scope != hathi_bytecode::Scope::Global;
            if warns && self.look(&target).is_undef() {
                self.warn_undefined_variable(*scope, name)?;
            }
        }
        for (step, next) in path.steps.iter().zip(path.steps.iter().skip(1)) {
            let as_what = if matches!(next, Access::Dim(_)) {
                "Cannot use string offset as an array"
            } else {
                "Cannot use string offset as an object"
            };
            target = self.descend(target, step, intent, as_what)?;
        }
        Ok((target, path.steps.last()))
    }

    /// The target one step further on. `on_string` is the error if the step indexes a string.
    pub(super) fn descend(
        &mut self,
        mut target: Target,
        step: &Access,
        intent: Intent,
        on_string: &str,
    ) -> Result<Target> {
        let nowhere = || Target::at(Anchor::temporary(Value::NULL));
        match step {
            Access::Dim(key) => match self.indexed(&mut target, intent)? {
                Indexed::Array => Ok(self.enter_element(target, key.as_ref(), intent)?.unwrap_or_else(nowhere)),
                Indexed::Str if intent == Intent::Unset && key.as_ref().is_some_and(|key| key.as_int().is_none()) => {
                    Err(Error::error("Cannot unset string offsets"))
                }
                Indexed::Str => Err(self.refuse_string_offset(key.as_ref(), on_string)),
                Indexed::Object(object) => {
                    self.overloaded_element(&object, key.as_ref()).map(|value| Target::at(Anchor::temporary(value)))
                }
                Indexed::Nothing => Ok(nowhere()),
            },
            Access::Property(name) => {
                if intent == Intent::Unset && self.follow(&mut target).as_object().is_none() {
                    return Ok(nowhere());
                }
                let (object, name) = self.object_at(&mut target, name, "modify")?;
                Ok(Target::at(match self.property_anchor(&object, &name, intent)? {
                    Some(anchor) => anchor,
                    None => Anchor::temporary(self.overloaded_property(&object, &name, intent)?),
                }))
            }
        }
    }

    /// The object at the target, with the property's name as a string. `action` words the error if there is none.
    pub(super) fn object_at(&mut self, target: &mut Target, name: &Value, action: &str) -> Result<(Object, Str)> {
        let (value, name) = (self.follow(target), self.to_str(name)?);
        match value.as_object() {
            Some(object) => Ok((object.clone(), name)),
            None => {
                Err(Error::error(format!("Attempt to {action} property \"{name}\" on {}", self.value_name(&value))))
            }
        }
    }

    /// Gets the target ready for a `[…]` step, making an array where there is nothing.
    pub(super) fn indexed(&mut self, target: &mut Target, intent: Intent) -> Result<Indexed> {
        let is_false = match self.follow(target).view() {
            View::Array(_) => return Ok(Indexed::Array),
            View::Str(_) => return Ok(Indexed::Str),
            View::Object(object) => return Ok(Indexed::Object(object.clone())),
            View::Undef | View::Null => false,
            View::Bool(false) => true,
            _ if intent == Intent::Unset => return Err(Error::error("Cannot unset offset in a non-array variable")),
            _ => return Err(Error::error("Cannot use a scalar value as an array")),
        };
        if intent != Intent::Unset {
            if let Some(holder) = self.holder_refusing(target, TypeMask::ARRAY) {
                return Err(Error::type_error(format!("Cannot auto-initialize an array inside {holder}")));
            }
            drop(self.change(target, |place| place.replace(Array::new().into())));
        }
        if is_false {
            self.raise(Level::DEPRECATED, "Automatic conversion of false to array is deprecated")?;
        }
        Ok(if intent == Intent::Unset { Indexed::Nothing } else { Indexed::Array })
    }

    /// Describes a typed property that is or holds the target, and does not take values of this type.
    pub(super) fn holder_refusing(&self, target: &Target, mask: TypeMask) -> Option<String> {
        if let Some(property) = target.property() {
            return (!property.allows(mask)).then(|| property.with_type());
        }
        let (property, _) =
            self.holders(target.reference()?).into_iter().find(|(property, _)| !property.allows(mask))?;
        Some(format!("a reference held by {}", property.with_type()))
    }

    /// The element of the array at the target, which now exists; for an unset, only if it did.
    pub(super) fn enter_element(
        &mut self,
        mut target: Target,
        key: Option<&Value>,
        intent: Intent,
    ) -> Result<Option<Target>> {
        let key = match key {
            Some(key) => self.key_for(key, KeyUse::Access)?,
            None => {
                let pushed = self.change(&target, |place| {
                    place.with_array(|array| Some(array.next_index()).filter(|_| array.push(Value::NULL)))
                });
                let Some(pushed) = pushed.flatten() else { return Ok(None) };
                Key::Int(pushed.ok_or_else(crate::dims::index_occupied)?)
            }
        };
        target.keys.push(key.clone());
        if self.look(&target).is_undef() {
            match intent {
                Intent::Unset => return Ok(None),
                Intent::ReadWrite => self.warn_undefined_key(&key)?,
                Intent::Write => {}
            }
            self.change(&target, |_| ());
        }
        Ok(Some(target))
    }

    pub(super) fn refuse_string_offset(&mut self, key: Option<&Value>, message: &str) -> Error {
        match key {
            Some(key) => self.string_offset(key).err().unwrap_or_else(|| Error::error(message)),
            None => Error::error("[] operator not supported for strings"),
        }
    }

    /// What a nested write goes on with after `offsetGet`.
    pub fn overloaded_element(&mut self, object: &Object, key: Option<&Value>) -> Result<Value> {
        if let Some(value) = self.touch_element(object, key, crate::builtin::Touch::Enter)? {
            return Ok(value);
        }
        let (class, getter) = (self.class_of(object), &self.array_access(object)?.get);
        if let Some(hook) = class.hooks.element.filter(|_| getter.builtin.is_some()) {
            return hook(self, object, key).map(Value::from);
        }
        let value = self.call_on_keeping_reference(object, getter, [key.cloned().into()])?;
        if value.as_reference().is_none() && value.as_object().is_none() {
            self.raise(Level::NOTICE, format!("Indirect modification of overloaded element of {class} has no effect"))?;
        }
        Ok(value)
    }

    pub(crate) fn warn_undefined_variable(&mut self, scope: hathi_bytecode::Scope, name: &Str) -> Result<()> {
        let kind = if scope == hathi_bytecode::Scope::Global { "global variable" } else { "variable" };
        self.raise(Level::WARNING, format!("Undefined {kind} ${name}"))
    }
}
