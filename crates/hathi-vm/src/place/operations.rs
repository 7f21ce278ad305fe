//! What can be done at the end of a path: assign, update, take or bind a reference, unset, or just read.

use hathi_bytecode::{Fetch, Increment, TypeMask};
use hathi_heap::{Object, Ref, Str, Value};
use hathi_ops::BinaryOp;

use super::walk::Indexed;
use super::{Access, Anchor, Intent, Path, Start, Target};
use crate::builtin::Touch;
use crate::convert::KeyUse;
use crate::{Error, Level, Result, Vm};

const NO_STRING_REFERENCES: &str = "Cannot create references to/from string offsets";

/// How a compound assignment or an increment changes a value.
#[derive(Clone, Copy)]
enum Update<'a> {
    Binary(BinaryOp, &'a Value),
    Step(i64),
}

impl Vm {
    /// `path = value`. Gives the value as it was stored.
    pub(crate) fn assign_path(&mut self, path: &Path, value: Value) -> Result<Value> {
        let (mut target, last) = self.walk(path, Intent::Write, true)?;
        match last {
            None => self.store(&target, value),
            Some(Access::Property(name)) => {
                let (object, name) = self.object_at(&mut target, name, "assign")?;
                self.write_property(&object, &name, value, self.scope())
            }
            Some(Access::Dim(key)) => match self.indexed(&mut target, Intent::Write)? {
                Indexed::Str => self.assign_byte(&target, key.as_ref(), &value),
                Indexed::Object(object)
                    if self.touch_element(&object, key.as_ref(), Touch::Write(&value))?.is_some() =>
                {
                    Ok(value)
                }
                Indexed::Object(object) => self
                    .call_quickly(&object, &self.array_access(&object)?.set, [key.clone().into(), value.clone()])
                    .map(|_| value),
                Indexed::Array | Indexed::Nothing => match self.enter_element(target, key.as_ref(), Intent::Write)? {
                    Some(element) => self.store(&element, value),
                    None => Ok(Value::NULL),
                },
            },
        }
    }

    fn assign_byte(&mut self, target: &Target, key: Option<&Value>, value: &Value) -> Result<Value> {
        let Some(key) = key else { return Err(self.refuse_string_offset(None, "")) };
        let offset = self.string_offset(key)?;
        let length = self.look(target).as_str().map_or(0, |string| string.len() as i64);
        let Ok(index) = usize::try_from(if offset < 0 { offset + length } else { offset }) else {
            return self.raise(Level::WARNING, format!("Illegal string offset {offset}")).map(Value::from);
        };
        let text = self.to_str(value)?;
        let &byte = text.first().ok_or_else(|| Error::error("Cannot assign an empty string to a string offset"))?;
        if text.len() > 1 {
            self.raise(Level::WARNING, "Only the first byte will be assigned to the string offset")?;
        }
        let written = self.change(target, |place| place.with_str(|string| string.set_byte(index, byte))).flatten();
        Ok(written.transpose()?.map(|()| Str::byte(byte)).into())
    }

    /// `path op= value`. Gives the new value.
    pub(crate) fn update_path(&mut self, path: &Path, op: BinaryOp, value: &Value) -> Result<Value> {
        self.update(path, Update::Binary(op, value)).map(|(_, new)| new)
    }

    pub(crate) fn increment_path(&mut self, path: &Path, kind: Increment) -> Result<Value> {
        let by = if matches!(kind, Increment::PreIncrement | Increment::PostIncrement) { 1 } else { -1 };
        let (old, new) = self.update(path, Update::Step(by))?;
        Ok(if matches!(kind, Increment::PreIncrement | Increment::PreDecrement) { new } else { old })
    }

    /// Gives the old value, if an increment needs it, and the new one.
    fn update(&mut self, path: &Path, update: Update) -> Result<(Value, Value)> {
        let (mut target, last) = self.walk(path, Intent::ReadWrite, false)?;
        let (action, on_string) = match update {
            Update::Binary(..) => ("assign", "Cannot use assign-op operators with string offsets"),
            Update::Step(_) => ("increment/decrement", "Cannot increment/decrement string offsets"),
        };
        match last {
            None => {}
            Some(Access::Property(name)) => {
                let (object, name) = self.object_at(&mut target, name, action)?;
                let Some(anchor) = self.property_anchor(&object, &name, Intent::ReadWrite)? else {
                    let old = self.get_property(&object, &name)?;
                    let new = match self.updated(&old, update) {
                        // That the property is readonly matters more than what it holds.
                        Err(error) if matches!(update, Update::Step(_)) && old.as_object().is_some() => {
                            return Err(self.readonly_refusal(&object, &name).unwrap_or(error));
                        }
                        new => new?,
                    };
                    return self.write_property(&object, &name, new.clone(), self.scope()).map(|_| (old, new));
                };
                target = Target::at(anchor);
            }
            Some(step @ Access::Dim(key)) => {
                let object = self.follow(&mut target).into_object();
                if let (Some(object), Update::Binary(..)) = (object, update) {
                    if let Some(old) =
                        self.touch_element(&object, key.as_ref(), Touch::Fetch(hathi_bytecode::Fetch::Read))?
                    {
                        let new = self.updated(&old, update)?;
                        return self.touch_element(&object, key.as_ref(), Touch::Write(&new)).map(|_| (old, new));
                    }
                    let (methods, key) = (self.array_access(&object)?, Value::from(key.clone()));
                    let old = self.call_on(&object, &methods.get, [key.clone()])?;
                    let new = self.updated(&old, update)?;
                    return self.call_on(&object, &methods.set, [key, new.clone()]).map(|_| (old, new));
                }
                target = self.descend(target, step, Intent::ReadWrite, on_string)?;
            }
        }
        self.update_in_place(target, update)
    }

    fn update_in_place(&mut self, mut target: Target, update: Update) -> Result<(Value, Value)> {
        let old = Some(self.follow(&mut target)).filter(|old| !old.is_undef()).unwrap_or(Value::NULL);
        match update {
            Update::Binary(BinaryOp::Concat, tail) if old.as_str().is_some() => {
                let tail = self.to_str(tail)?;
                drop(old);
                self.change(&target, |place| place.append(&tail)).flatten().transpose()?;
                return Ok((Value::NULL, crate::dims::as_fetched(self.look(&target).unref(), Fetch::Read)));
            }
            Update::Binary(BinaryOp::Add, other)
                if old.as_array().is_some()
                    && let Some(other) = other.as_array() =>
            {
                drop(old);
                self.change(&target, |place| place.with_array(|array| crate::dims::add_missing(array, other)));
                return Ok((Value::NULL, self.look(&target).unref()));
            }
            Update::Step(by) if old.as_int().is_some_and(|int| int.checked_add(by).is_none()) => {
                if let Some(holder) = self.holder_refusing(&target, TypeMask::FLOAT) {
                    let (verb, bound) = if by > 0 { ("increment", "maximal") } else { ("decrement", "minimal") };
                    return Err(Error::type_error(format!("Cannot {verb} {holder} past its {bound} value")));
                }
            }
            _ => {}
        }
        let new = self.updated(&old, update)?;
        self.store(&target, new).map(|new| (old, new))
    }

    fn updated(&mut self, old: &Value, update: Update) -> Result<Value> {
        match update {
            Update::Binary(op, operand) => self.binary(op, old, operand),
            Update::Step(by) => self.stepped(old, by),
        }
    }

    /// `&path`
    pub(crate) fn reference_to_path(&mut self, path: &Path) -> Result<Ref> {
        let (mut target, last) = self.walk(path, Intent::Write, false)?;
        if let Some(last) = last {
            target = self.descend(target, last, Intent::Write, NO_STRING_REFERENCES)?;
        }
        self.reference_at(&target)
    }

    /// `&$object->name`, in the running scope.
    pub fn property_reference(&mut self, object: &Object, name: &Str) -> Result<Ref> {
        self.reference_to_path(&Path {
            start: Start::Value(object.clone().into()),
            steps: [Access::Property(name.into())].into_iter().collect(),
        })
    }

    /// `path = &reference`
    pub(crate) fn bind_path(&mut self, path: &Path, reference: Ref) -> Result<()> {
        let (mut target, last) = self.walk(path, Intent::Write, false)?;
        if let Some(last) = last {
            match (last, self.follow(&mut target).as_object()) {
                (Access::Property(name), Some(object))
                    if name.as_str().is_some_and(|name| self.is_hooked(object, name)) =>
                {
                    return Err(Error::error("Cannot assign by reference to overloaded object"));
                }
                (Access::Dim(key), Some(object)) if let Some(hook) = self.class_of(object).hooks.bind_element => {
                    return hook(self, object, key.as_ref(), reference);
                }
                _ => {}
            }
            target = self.descend(target, last, Intent::Write, NO_STRING_REFERENCES)?;
            if matches!(target.anchor, Anchor::Content(_)) && target.keys.is_empty() {
                return Err(Error::error(match last {
                    Access::Dim(_) => "Cannot assign by reference to an array dimension of an object",
                    Access::Property(_) => "Cannot assign by reference to overloaded object",
                }));
            }
        }
        self.bind(&target, reference)
    }

    pub(crate) fn unset_path(&mut self, path: &Path) -> Result<()> {
        match &path.start {
            Start::Variable(home, ..) if path.steps.is_empty() => {
                drop(self.replace_variable(home, Value::UNDEF));
                return Ok(());
            }
            Start::Static(class, name) if path.steps.is_empty() => {
                return Err(Error::error(format!("Attempt to unset static property {class}::${name}")));
            }
            _ => {}
        }
        let (mut target, last) = self.walk(path, Intent::Unset, false)?;
        match last {
            Some(Access::Property(name)) => match self.follow(&mut target).into_object() {
                Some(object) => self.to_str(name).and_then(|name| self.unset_property(&object, &name, self.scope())),
                None => Ok(()),
            },
            Some(Access::Dim(Some(key))) => match self.indexed(&mut target, Intent::Unset)? {
                Indexed::Array => {
                    self.key_for(key, KeyUse::Unset).map(|key| drop(self.change(&target, |place| place.remove(&key))))
                }
                Indexed::Str => Err(Error::error("Cannot unset string offsets")),
                Indexed::Object(object) if self.touch_element(&object, Some(key), Touch::Unset)?.is_some() => Ok(()),
                Indexed::Object(object) => {
                    self.call_quickly(&object, &self.array_access(&object)?.unset, [key.clone()]).map(drop)
                }
                Indexed::Nothing => Ok(()),
            },
            Some(Access::Dim(None)) | None => Ok(()),
        }
    }

    /// Reads a path: an argument that turned out to be by value.
    pub(crate) fn read_path(&mut self, path: Path) -> Result<Value> {
        let mut value = match path.start {
            Start::Variable(home, name, scope) => match self.peek_variable(&home).unref() {
                value if value.is_undef() => self.warn_undefined_variable(scope, &name)?.into(),
                value => value,
            },
            Start::Value(value) => value.unref(),
            Start::Static(class, name) => self.read_static(class, &name, Fetch::Read)?,
        };
        for step in path.steps {
            value = match step {
                Access::Dim(Some(key)) => self.read_dim(&value, &key, Fetch::Read)?,
                Access::Dim(None) => return Err(Error::error("Cannot use [] for reading")),
                Access::Property(name) => match (self.to_str(&name)?, value.as_object()) {
                    (name, Some(object)) => self.get_property(object, &name)?,
                    (name, None) => self.warn_property_of_scalar(&value, &name)?.into(),
                },
            };
        }
        Ok(value)
    }

    pub(crate) fn warn_property_of_scalar(&mut self, base: &Value, name: &Str) -> Result<()> {
        self.raise(Level::WARNING, format!("Attempt to read property \"{name}\" on {}", self.value_name(base)))
    }
}
