//! The internal pointer of arrays and, though that is deprecated, of objects.

use std::collections::HashMap;

use hathi_vm::prelude::*;

/// Set on objects whose entry in [`ObjectPointers`] is their own, and not an earlier holder's of the id.
const HAS_POINTER: u8 = Object::SPARE_FLAGS - 1;

/// By object id, how many of its visible properties come before the pointer.
#[derive(Default)]
struct ObjectPointers(HashMap<u32, Option<usize>>);

/// Runs `act` on the array whose pointer stands for the object's.
#[cold]
fn on_object(vm: &mut Vm, subject: &Value, act: impl FnOnce(&mut Array) -> Value) -> Result<Value> {
    let Some(object) = subject.as_object() else {
        return Err(Error::argument_type(1, format!("must be of type array, {} given", vm.value_name(subject))));
    };
    vm.deprecated(format!("Calling {}() on an object is deprecated", vm.running_name()))?;
    let mut properties = vm.visible_stored_properties(object)?;
    let pointers = &mut vm.state::<ObjectPointers>().0;
    if object.flag(HAS_POINTER) {
        properties.set_pointer(pointers.get(&object.id()).copied().flatten());
    }
    let result = act(&mut properties);
    object.set_flag(HAS_POINTER, true);
    pointers.insert(object.id(), properties.pointer());
    Ok(result)
}

fn current_value(array: &Array) -> Value {
    array.pointer().and_then(|at| array.next_value(at)).map_or(Value::FALSE, |(_, value)| value.deref_value())
}

fn current_key(array: &Array) -> Value {
    array.pointer().and_then(|at| array.key_at(at)).map(|key| key.to_key()).into()
}

#[inline(always)]
fn move_pointer(vm: &mut Vm, subject: &Ref, target: impl Fn(&Array) -> Option<usize>) -> Result<Value> {
    let act = |array: &mut Array| {
        array.set_pointer(target(array));
        current_value(array)
    };
    subject.with_array(act).map_or_else(|| on_object(vm, &subject.get(), act), Ok)
}

#[php_function(pure)]
fn current(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Value) -> Result<Value> {
    array
        .as_array()
        .map_or_else(|| on_object(vm, array, |array| current_value(array)), |array| Ok(current_value(array)))
}

#[php_function(pure, returns = "string|int|null")]
fn key(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Value) -> Result<Value> {
    array.as_array().map_or_else(|| on_object(vm, array, |array| current_key(array)), |array| Ok(current_key(array)))
}

#[php_function(pure)]
fn reset(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.seek(0))
}

#[php_function(pure)]
fn end(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.end_position().checked_sub(1))
}

#[php_function(pure)]
fn next(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.seek(array.pointer()? + 1))
}

#[php_function(pure)]
fn prev(vm: &mut Vm, #[ty("object|array", unchecked)] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.seek_back(array.pointer()?))
}

php_exports! {
    functions: current, pos = current, key, reset, end, next, prev;
}
