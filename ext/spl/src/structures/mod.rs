//! Lists, heaps, fixed arrays and sets of objects.

pub(crate) mod fixed_array;
pub(crate) mod heap;
pub(crate) mod list;
pub(crate) mod object_storage;
pub(crate) mod serial;

use hathi_vm::prelude::*;

/// Sets properties from their mangled names.
pub(crate) fn restore_members(vm: &mut Vm, object: &Object, members: &Array) -> Result<()> {
    let class = vm.class_of(object);
    for (key, value) in members {
        let name = key.into_str();
        match class.slots.iter().position(|property| property.mangled == name || property.name == name) {
            Some(slot) => drop(vm.write_property(
                object,
                &class.slots[slot].name,
                value.deref_value(),
                Some(class.slots[slot].class),
            )?),
            None => object.with_dynamic_properties(|properties| properties.set(&name, value.copy_element())),
        }
    }
    Ok(())
}

/// What `__debugInfo` gives: the properties, and then native state as if it were private to `class`.
pub(crate) fn debug_info<const N: usize>(
    vm: &mut Vm,
    object: &Object,
    class: &str,
    state: [(&str, Value); N],
) -> Result<Array> {
    let mut info = vm.stored_properties(object);
    for (name, value) in state {
        info.set(format!("\0{class}\0{name}").as_str(), value);
    }
    Ok(info)
}

pub(crate) fn ill_typed_data() -> Error {
    Error::exception("UnexpectedValueException", "Incomplete or ill-typed serialization data")
}

/// The element at `index` of serialized data, if it passes `convert`.
pub(crate) fn field<T>(data: &Array, index: i64, convert: impl FnOnce(Value) -> Option<T>) -> Option<T> {
    convert(data.get(index)?.deref_value())
}
