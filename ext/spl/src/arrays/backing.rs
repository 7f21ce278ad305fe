//! Where the elements of an `ArrayObject` or `ArrayIterator` are kept.

use hathi_bytecode::ClassKind;
use hathi_heap::Cursor;
use hathi_vm::prelude::*;

#[derive(Default, Trace)]
pub(super) struct Backing {
    /// The elements. Where an object's properties are the elements, a copy of them for iterating.
    pub array: Array,
    /// Null, another array object whose elements these are, or an object whose properties they are.
    pub source: Slot,
    pub flags: i64,
    pub iterator_class: Option<Str>,
    pub is_sorting: bool,
    /// `None` stands at the start.
    cursor: Option<Cursor>,
}

/// The array object that has the elements, and the plain object that it stands for, if any.
pub(super) struct Elements {
    owner: Object,
    object: Option<Object>,
}

fn property_key(key: &Key) -> Str {
    key.clone().into_str()
}

impl Elements {
    #[inline]
    pub fn of(wrapper: &Object) -> Self {
        let mut owner = wrapper.clone();
        loop {
            let source = owner.state::<Backing>().source.get().into_object();
            match source {
                Some(source) if source.state_cell::<Backing>().is_some() && !source.ptr_eq(&owner) => owner = source,
                object => return Self { owner, object },
            }
        }
    }

    pub fn is_object(&self) -> bool {
        self.object.is_some()
    }

    pub fn all(&self, vm: &mut Vm) -> Result<Array> {
        match &self.object {
            Some(object) => vm.realize(object).map(|object| vm.stored_properties(&object)),
            None => Ok(self.owner.state::<Backing>().array.clone()),
        }
    }

    /// The elements without private and protected properties.
    pub fn visible(&self, vm: &mut Vm) -> Result<Array> {
        let all = self.all(vm)?;
        let is_public = |key: &Key| !key.as_str().is_some_and(|name| name.starts_with(b"\0"));
        Ok(if self.is_object() {
            all.iter().filter(|(key, _)| is_public(key)).map(|(key, value)| (key, value.to_value())).collect()
        } else {
            all
        })
    }

    pub fn get(&self, vm: &mut Vm, key: &Key) -> Option<Value> {
        let value = match &self.object {
            None => self.owner.state::<Backing>().array.get(key)?.to_value(),
            Some(object) => match Self::slot(vm, object, key) {
                Some(slot) => object.get(slot),
                None => object.get_dynamic(property_key(key))?,
            },
        };
        (!value.is_undef()).then(|| value.unref())
    }

    fn slot(vm: &Vm, object: &Object, key: &Key) -> Option<u32> {
        vm.class_of(object).slots.iter().find(|property| Some(&property.mangled) == key.as_str())?.slot()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Array) -> T) -> Result<T> {
        let mut owner = self.owner.state_mut::<Backing>();
        if owner.is_sorting {
            return Err(Error::error("Modification of ArrayObject during sorting is prohibited"));
        }
        Ok(match &self.object {
            Some(object) => object.with_dynamic_properties(change),
            None => change(&mut owner.array),
        })
    }

    /// Stores a value, or with `None` removes the element.
    pub fn set(&self, vm: &mut Vm, mut key: Key, value: Option<Value>) -> Result<()> {
        if let Some(object) = &self.object {
            if let Some(slot) = Self::slot(vm, object, &key) {
                let property = vm.class_of(object).slots[slot as usize];
                return match value {
                    Some(value) if property.has_hooks() => vm.restore_property(object, property, value.unref()),
                    Some(value) => {
                        vm.write_property(object, &property.name, value.unref(), Some(property.class)).map(drop)
                    }
                    None => self.change(|_| object.set(slot, Value::UNDEF)),
                };
            }
            key = Key::Str(property_key(&key));
        }
        self.change(|array| match value {
            Some(value) => array.set(key, value),
            None => drop(array.remove(key)),
        })
    }

    /// Makes an element, or a new last one, a reference.
    pub fn reference(&self, vm: &mut Vm, key: Option<Key>) -> Result<Ref> {
        let bind = |value: &mut Value| {
            let reference = value
                .as_reference()
                .cloned()
                .unwrap_or_else(|| Ref::new(if value.is_undef() { Value::NULL } else { value.take() }));
            *value = reference.clone().into();
            reference
        };
        let key = match (key, &self.object) {
            (Some(key), Some(object)) if Self::slot(vm, object, &key).is_some() => {
                let name = property_key(&key);
                return match vm.class_of(object).properties.get_str(&name) {
                    Some(property) if property.is_readonly() => Err(Error::error(format!(
                        "Cannot acquire reference to readonly property {}::${name}",
                        property.class
                    ))),
                    Some(_) => vm.property_reference(object, &name),
                    None => Ok(Ref::new(self.get(vm, &key))),
                };
            }
            (Some(key), Some(_)) => Key::Str(property_key(&key)),
            (Some(key), None) => key,
            (None, _) => Key::Int(self.change(|array| array.next_index())?),
        };
        self.change(|array| array.update(key, bind))
    }

    /// Lets `sort` rearrange a reference to the elements.
    pub fn sort(&self, vm: &mut Vm, sort: impl FnOnce(&mut Vm, Value) -> Result<Value>) -> Result<bool> {
        let reference = Ref::new(self.change(|array| array.clone())?);
        self.owner.state_mut::<Backing>().is_sorting = true;
        let outcome = sort(vm, reference.clone().into());
        self.owner.state_mut::<Backing>().is_sorting = false;
        if let Some(sorted) = reference.get().into_array() {
            self.change(|array| *array = sorted)?;
        }
        outcome.map(|_| true)
    }
}

/// Makes `input` what `wrapper` stands for.
pub(super) fn wrap(vm: &mut Vm, wrapper: &Object, input: &Value) -> Result<()> {
    let mut array = input.as_array().cloned().unwrap_or_default();
    let mut source = input.as_object().cloned();
    if let Some(object) = &source {
        let class = vm.class_of(object);
        if class.kind() == ClassKind::Enum {
            return Err(Error::exception(
                "InvalidArgumentException",
                format!("Enums are not compatible with {}", vm.class_of(wrapper)),
            ));
        }
        if class.hooks.properties.is_some() && object.state_cell::<Backing>().is_none() {
            let message = format!("Overloaded object of type {class} is not compatible with {}", vm.class_of(wrapper));
            return Err(Error::exception("InvalidArgumentException", message));
        }
        // A wrapper of something that wraps it takes a copy, since following the chain would never end.
        if object.state_cell::<Backing>().is_some() && !object.ptr_eq(wrapper) && leads_to(object, wrapper) {
            (array, source) = (Elements::of(object).all(vm)?, None);
        }
    }
    let mut backing = wrapper.state_mut::<Backing>();
    (backing.array, backing.cursor) = (array, None);
    backing.source.set(source);
    Ok(())
}

fn leads_to(start: &Object, wanted: &Object) -> bool {
    let next = |object: &Object| {
        object.state_cell::<Backing>()?.borrow().source.get().into_object().filter(|source| !source.ptr_eq(object))
    };
    std::iter::successors(Some(start.clone()), next).any(|object| object.ptr_eq(wanted))
}

/// Gives `visit` the array that an iterator moves over, and its cursor.
#[inline]
fn with_cursor<T>(vm: &mut Vm, iterator: &Object, visit: impl FnOnce(&mut Array, &Cursor) -> T) -> Result<T> {
    if let Backing { array, source, cursor: Some(cursor), .. } = &mut *iterator.state_mut()
        && source.peek().is_null()
    {
        return Ok(visit(array, cursor));
    }
    let elements = Elements::of(iterator);
    let cursor = iterator.state_mut::<Backing>().cursor.take();
    if elements.is_object() && cursor.is_none() {
        let copy = elements.visible(vm)?;
        iterator.state_mut::<Backing>().array = copy;
    }
    let mut owner = if elements.is_object() { iterator } else { &elements.owner }.state_mut::<Backing>();
    let cursor = cursor.unwrap_or_else(|| Cursor::new(&mut owner.array));
    let result = visit(&mut owner.array, &cursor);
    drop(owner);
    iterator.state_mut::<Backing>().cursor = Some(cursor);
    Ok(result)
}

pub(super) fn rewind(iterator: &Object) {
    iterator.state_mut::<Backing>().cursor = None;
}

pub(super) fn advance(vm: &mut Vm, iterator: &Object) -> Result<()> {
    with_cursor(vm, iterator, |array, cursor| cursor.advance(array)).map(drop)
}

pub(super) fn has_entry(vm: &mut Vm, iterator: &Object) -> Result<bool> {
    with_cursor(vm, iterator, |array, cursor| array.seek(cursor.position(array)).is_some())
}

pub(super) fn next_entry(vm: &mut Vm, iterator: &Object) -> Result<Option<(Value, Value)>> {
    with_cursor(vm, iterator, |array, cursor| {
        let (position, value) = cursor.advance(array).and_then(|passed| array.next_value(passed + 1))?;
        Some((array.key_at(position)?.to_key().into(), value.deref_value()))
    })
}

pub(super) fn entry(vm: &mut Vm, iterator: &Object) -> Result<Option<(Key, Value)>> {
    with_cursor(vm, iterator, |array, cursor| {
        array.entry_from(cursor.position(array)).map(|(key, value)| (key, value.deref_value()))
    })
}
