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
    /// An iterator has none until it looks at another's elements, or its own change.
    cursor: Option<Cursor>,
    /// Where an iterator without a cursor stands.
    position: usize,
}

impl Backing {
    #[inline(always)]
    fn owns_elements(&self) -> bool {
        self.source.peek().is_null()
    }
}

/// Gives `visit` an iterator's array and position, if nothing has made it need a cursor.
#[inline(always)]
pub(super) fn with_position<T>(iterator: &Object, visit: impl FnOnce(&Array, &mut usize) -> T) -> Option<T> {
    let backing = &mut *iterator.state_cell::<Backing>()?.borrow_mut();
    (backing.cursor.is_none() && backing.owns_elements()).then(|| visit(&backing.array, &mut backing.position))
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
    #[inline(always)]
    pub fn of(wrapper: &Object) -> Self {
        let mut owner = wrapper.clone();
        if wrapper.state::<Backing>().owns_elements() {
            return Self { owner, object: None };
        }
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

    #[inline]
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
        if owner.position != 0 {
            let (position, cursor) = (std::mem::take(&mut owner.position), Cursor::new(&mut owner.array));
            cursor.set(&mut owner.array, position);
            owner.cursor = Some(cursor);
        }
        Ok(match &self.object {
            Some(object) => object.with_dynamic_properties(change),
            None => change(&mut owner.array),
        })
    }

    /// Stores a value, or with `None` removes the element.
    #[inline]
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
    (backing.array, backing.cursor, backing.position) = (array, None, 0);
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
#[inline(never)]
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
    let mut backing = iterator.state_mut::<Backing>();
    (backing.cursor, backing.position) = (None, 0);
}

#[inline(always)]
pub(super) fn advance(vm: &mut Vm, iterator: &Object) -> Result<()> {
    with_position(iterator, |array, position| *position = after(array, *position))
        .map_or_else(|| with_cursor(vm, iterator, |array, cursor| _ = cursor.advance(array)), Ok)
}

/// Gives `look` the array that an iterator moves over, and the position from which its next entry is sought.
#[inline(always)]
pub(super) fn look<T>(vm: &mut Vm, iterator: &Object, look: impl Fn(&Array, usize) -> T) -> Result<T> {
    with_position(iterator, |array, position| look(array, *position))
        .map_or_else(|| with_cursor(vm, iterator, |array, cursor| look(array, cursor.position(array))), Ok)
}

#[inline(always)]
pub(super) fn entry_from(array: &Array, position: usize) -> Option<(Value, Value)> {
    let (position, value) = array.next_value(position)?;
    Some((array.key_at(position)?.to_key().into(), value.deref_value()))
}

/// The position past the next entry.
#[inline(always)]
pub(super) fn after(array: &Array, position: usize) -> usize {
    array.seek(position).map_or(position, |found| found + 1)
}

#[inline(always)]
pub(super) fn value_from(array: &Array, position: usize) -> Value {
    array.next_value(position).map_or(Value::NULL, |(_, value)| value.deref_value())
}

#[inline(always)]
pub(super) fn key_from(array: &Array, position: usize) -> Value {
    array.entry_from(position).map_or(Value::NULL, |(key, _)| key.into())
}
