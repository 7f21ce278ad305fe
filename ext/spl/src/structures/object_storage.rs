//! `SplObjectStorage`: a map from objects to data.

use std::cmp::Ordering;

use hathi_vm::prelude::*;

use super::{debug_info, field, ill_typed_data, restore_members, serial};
use crate::delegate::overrides;
use crate::exceptions::{out_of_bounds, runtime, unexpected_value};

/// Both arrays are keyed by an object's id, or by what an overriding `getHash` gives.
#[derive(Default, Trace)]
pub(crate) struct Storage {
    /// Its internal pointer is the iteration's position.
    objects: Array,
    /// Only the data that is not null.
    data: Array,
    index: i64,
}

#[inline]
fn key_of(vm: &mut Vm, storage: &Object, object: &Object) -> Result<Key> {
    let class = vm.class_of(storage);
    if !overrides(class, "gethash") {
        return Ok(Key::Int(object.id().into()));
    }
    let hash = vm.call_method(storage, "getHash", [object.clone().into()])?;
    let wrong =
        || format!("{class}::getHash(): Return value must be of type string, {} returned", vm.value_name(&hash));
    hash.as_str().cloned().map(Key::Str).ok_or_else(|| Error::type_error(wrong()))
}

impl Storage {
    pub(crate) fn set(&mut self, key: &Key, object: &Object, data: &Value) {
        self.objects.add(key, object.clone());
        self.set_data(key, data);
    }

    fn set_data(&mut self, key: &Key, data: &Value) {
        if data.is_null() {
            if !self.data.is_empty() {
                self.data.remove(key);
            }
        } else {
            self.data.set(key, data.clone());
        }
    }

    pub(crate) fn remove(&mut self, key: &Key) {
        self.objects.remove(key);
        self.data.remove(key);
    }

    pub(crate) fn has(&self, key: &Key) -> bool {
        self.objects.contains_key(key)
    }

    fn data(&self, key: &Key) -> Value {
        self.data.get(key).map(|data| data.to_value()).into()
    }

    fn current_key(&self) -> Option<Key> {
        Some(self.objects.key_at(self.objects.pointer()?)?.to_key())
    }

    /// Each object with its data.
    pub(crate) fn entries(&self) -> Vec<(Object, Value)> {
        self.objects.iter().filter_map(|(key, object)| Some((object.as_object()?.clone(), self.data(&key)))).collect()
    }

    pub(crate) fn describe(&self) -> Value {
        let describe = |(object, data): (Object, _)| {
            Value::from(Array::from_iter([(Key::from("obj"), object.into()), (Key::from("inf"), data)]))
        };
        self.entries().into_iter().map(describe).collect::<Array>().into()
    }

    pub(crate) fn copy(&self) -> Self {
        Self { objects: self.objects.clone(), data: self.data.clone(), index: self.index }
    }
}

fn entries(storage: &Object) -> Vec<(Object, Value)> {
    storage.state::<Storage>().entries()
}

struct SplObjectStorage;

#[php_class(state = Storage, implements = "Countable, SeekableIterator, Serializable, ArrayAccess", tentative)]
impl SplObjectStorage {
    #[php(deprecated(since = "8.5", note = "use method SplObjectStorage::offsetSet() instead"))]
    fn attach(vm: &mut Vm, this: &Object, object: &Object, #[default(null)] info: &Value) -> Result<()> {
        Self::offset_set(vm, this, object, info)
    }

    #[php(deprecated(since = "8.5", note = "use method SplObjectStorage::offsetUnset() instead"))]
    fn detach(vm: &mut Vm, this: &Object, object: &Object) -> Result<()> {
        Self::offset_unset(vm, this, object).map(|()| Self::rewind(this))
    }

    #[php(deprecated(since = "8.5", note = "use method SplObjectStorage::offsetExists() instead"))]
    fn contains(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
        Self::offset_exists(vm, this, object)
    }

    fn add_all(vm: &mut Vm, this: &Object, #[ty("SplObjectStorage")] storage: &Object) -> Result<usize> {
        entries(storage).iter().try_for_each(|(object, data)| Self::offset_set(vm, this, object, data))?;
        Ok(this.state::<Storage>().objects.len())
    }

    fn remove_all(vm: &mut Vm, this: &Object, #[ty("SplObjectStorage")] storage: &Object) -> Result<usize> {
        entries(storage).iter().try_for_each(|(object, _)| Self::offset_unset(vm, this, object))?;
        Self::rewind(this);
        Ok(this.state::<Storage>().objects.len())
    }

    fn remove_all_except(vm: &mut Vm, this: &Object, #[ty("SplObjectStorage")] storage: &Object) -> Result<usize> {
        for (object, _) in entries(this) {
            if !Self::offset_exists(vm, storage, &object)? {
                Self::offset_unset(vm, this, &object)?;
            }
        }
        Self::rewind(this);
        Ok(this.state::<Storage>().objects.len())
    }

    fn get_info(this: &Object) -> Value {
        let storage = this.state::<Storage>();
        storage.current_key().map(|key| storage.data(&key)).into()
    }

    fn set_info(this: &Object, info: &Value) {
        let mut storage = this.state_mut::<Storage>();
        if let Some(key) = storage.current_key() {
            storage.set_data(&key, info);
        }
    }

    #[php(pure)]
    fn count(vm: &mut Vm, this: &Object, #[default(0, "COUNT_NORMAL")] mode: i64) -> Result<i64> {
        let objects = this.state::<Storage>().objects.clone();
        if mode == 0 {
            return Ok(objects.len() as i64);
        }
        Ok(vm.call_function("count", [objects.into(), mode.into()])?.as_int().unwrap_or_default())
    }

    fn rewind(this: &Object) {
        let storage = &mut *this.state_mut::<Storage>();
        storage.objects.set_pointer(storage.objects.seek(0));
        storage.index = 0;
    }

    fn valid(this: &Object) -> bool {
        this.state::<Storage>().objects.pointer().is_some()
    }

    fn key(this: &Object) -> i64 {
        this.state::<Storage>().index
    }

    #[php(pure, returns = "object")]
    fn current(this: &Object) -> Result<Value> {
        let objects = &this.state::<Storage>().objects;
        let current = objects.pointer().and_then(|position| Some(objects.entry_from(position)?.1.to_value()));
        current.ok_or_else(|| runtime("Called current() on invalid iterator"))
    }

    fn next(this: &Object) {
        let storage = &mut *this.state_mut::<Storage>();
        storage.objects.set_pointer(storage.objects.pointer().and_then(|position| storage.objects.seek(position + 1)));
        storage.index += 1;
    }

    #[php(firm)]
    fn seek(this: &Object, offset: i64) -> Result<()> {
        if !(0..this.state::<Storage>().objects.len() as i64).contains(&offset) {
            return Err(out_of_bounds(format!("Seek position {offset} is out of range")));
        }
        Self::rewind(this);
        (0..offset).for_each(|_| Self::next(this));
        Ok(())
    }

    #[php(pure)]
    fn offset_exists(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
        let key = key_of(vm, this, object)?;
        Ok(this.state::<Storage>().has(&key))
    }

    #[php(pure)]
    fn offset_get(vm: &mut Vm, this: &Object, object: &Object) -> Result<Value> {
        let key = key_of(vm, this, object)?;
        let storage = this.state::<Storage>();
        storage.has(&key).then(|| storage.data(&key)).ok_or_else(|| unexpected_value("Object not found"))
    }

    #[php(pure)]
    fn offset_set(vm: &mut Vm, this: &Object, object: &Object, #[default(null)] info: &Value) -> Result<()> {
        let key = key_of(vm, this, object)?;
        this.state_mut::<Storage>().set(&key, object, info);
        Ok(())
    }

    #[php(pure)]
    fn offset_unset(vm: &mut Vm, this: &Object, object: &Object) -> Result<()> {
        let key = key_of(vm, this, object)?;
        this.state_mut::<Storage>().remove(&key);
        Ok(())
    }

    fn get_hash(_this: &Object, object: &Object) -> Str {
        crate::classes::spl_object_hash(object)
    }

    fn unserialize(vm: &mut Vm, this: &Object, data: &Str) -> Result<()> {
        serial::read(vm, data, |vm, reader| {
            let mut separator = "";
            for _ in 0..reader.after(vm, "x:", |count| count.as_int().filter(|&count| count >= 0))? {
                let object = reader.after(vm, std::mem::replace(&mut separator, ";"), Value::into_object)?;
                let info = reader.at(",").then(|| reader.after(vm, ",", Some)).transpose()?;
                Self::offset_set(vm, this, &object, &info.into())?;
            }
            let members = reader.after(vm, &format!("{separator}m:"), Value::into_array)?;
            restore_members(vm, this, &members)
        })
    }

    fn serialize(vm: &mut Vm, this: &Object) -> Result<Str> {
        let entries = entries(this);
        let mut parts = vec![("x:", (entries.len() as i64).into())];
        for (object, data) in entries {
            parts.extend([(if parts.len() == 1 { "" } else { ";" }, object.into()), (",", data)]);
        }
        parts.push((if parts.len() == 1 { "m:" } else { ";m:" }, vm.stored_properties(this).into()));
        serial::write(vm, parts)
    }

    fn __serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
        let flat: Array = entries(this).into_iter().flat_map(|(object, data)| [object.into(), data]).collect();
        Ok(Array::from_iter([Value::from(flat), vm.stored_properties(this).into()]))
    }

    fn __unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
        let (flat, members) =
            field(data, 0, Value::into_array).zip(field(data, 1, Value::into_array)).ok_or_else(ill_typed_data)?;
        let flat: Vec<_> = flat.values().map(|value| value.deref_value()).collect();
        let (pairs, []) = flat.as_chunks() else { return Err(Error::exception("Exception", "Odd number of elements")) };
        for [object, info] in pairs {
            Self::offset_set(
                vm,
                this,
                object.as_object().ok_or_else(|| Error::exception("Exception", "Non-object key"))?,
                info,
            )?;
        }
        restore_members(vm, this, &members)
    }

    #[php(name = "__debugInfo")]
    fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        let storage = this.state::<Storage>().describe();
        debug_info(vm, this, "SplObjectStorage", [("storage", storage)])
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        *copy.state_mut::<Storage>() = original.state::<Storage>().copy();
        Ok(())
    }

    #[php(hook)]
    fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
        let Some(other) = right.state_cell::<Storage>().map(|storage| storage.borrow().copy()) else { return Ok(None) };
        let own = left.state::<Storage>().copy();
        let same_objects = own.objects.len() == other.objects.len() && own.objects.keys().all(|key| other.has(&key));
        let is_equal = same_objects && vm.deeper(|vm| vm.loose_equals(&own.data.into(), &other.data.into()))?;
        Ok((!is_equal).then_some(Ordering::Greater))
    }
}

php_exports! {
    classes: SplObjectStorage;
}
