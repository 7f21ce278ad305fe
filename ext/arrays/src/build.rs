//! Making arrays from keys and values.

use hathi_heap::{Field, MapBuilder, ShapeId, integer_key};
use hathi_vm::builtin::index_occupied;
use hathi_vm::prelude::*;

const CASE_LOWER: i64 = 0;
const CASE_UPPER: i64 = 1;

/// The key for an integer or a string.
#[inline]
fn plain_key(value: &Value) -> Option<Key> {
    match value.view() {
        View::Int(int) => Some(Key::Int(int)),
        View::Str(string) => Some(Key::normalized(string.clone())),
        View::Ref(reference) => plain_key(&reference.get()),
        _ => None,
    }
}

/// The key for a value of any type, by way of its string.
#[cold]
fn stringified_key(vm: &mut Vm, value: &Value) -> Result<Value> {
    plain_key(value).map_or_else(|| vm.to_str(value).map(Value::from), |key| Ok(key.into()))
}

/// Stores a value under a key that is an integer or a string, or else under what `convert` makes of it.
#[inline(always)]
fn store(map: &mut MapBuilder, key: &Value, value: Value, convert: impl FnOnce() -> Result<Value>) -> Result<()> {
    let converted;
    let key = if key.as_str().is_some() || key.as_int().is_some() {
        key
    } else {
        converted = convert()?;
        &converted
    };
    if let Some(slot) = map.entry(key) {
        slot.set(value);
    }
    Ok(())
}

#[php_function(pure)]
fn array_fill(start_index: i64, count: i64, value: &Value) -> Result<Array> {
    let len = usize::try_from(count).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    if len >= Array::MAX_LEN {
        return Err(Error::argument(2, "is too large"));
    }
    start_index.checked_add((count - 1).max(0)).ok_or_else(index_occupied)?;
    if start_index == 0 {
        return Ok(Array::try_list(len, |_| value.clone())?);
    }
    let mut filled = Array::try_with_map_capacity(len)?;
    filled.extend((0..count).map(|offset| (start_index + offset, value)));
    Ok(filled)
}

#[php_function(pure)]
fn array_fill_keys(vm: &mut Vm, keys: &Array, value: &Value) -> Result<Array> {
    let mut filled = MapBuilder::new(keys.len());
    for key in keys.values() {
        store(&mut filled, &key, value.clone(), || stringified_key(vm, &key))?;
    }
    Ok(filled.finish())
}

#[php_function(pure)]
fn array_combine(vm: &mut Vm, keys: &Array, values: &Array) -> Result<Array> {
    if keys.len() != values.len() {
        return Err(Error::argument(1, "and argument #2 ($values) must have the same number of elements"));
    }
    // Few keys are likely to be the columns of a table, which recur.
    let add_column =
        |shape: ShapeId, key: Peek| shape.with_data_key(key.as_str().filter(|name| integer_key(name).is_none())?);
    if keys.len() <= 32
        && let Some(shape) = keys.values().try_fold(ShapeId::EMPTY, add_column)
    {
        let mut values = values.values();
        return Ok(Array::record(shape, |_| values.next().map_or(Value::NULL, |value| value.copy_element())));
    }
    let mut combined = MapBuilder::new(keys.len());
    for (key, value) in keys.values().zip(values.values()) {
        store(&mut combined, &key, value.copy_element(), || stringified_key(vm, &key))?;
    }
    Ok(combined.finish())
}

/// The key in a reference, or else null after a warning that nothing else can be flipped or counted.
#[cold]
fn referenced_key(vm: &mut Vm, value: &Value, action: &str) -> Result<Value> {
    match plain_key(value) {
        Some(key) => Ok(key.into()),
        None => vm.warning(format!("Can only {action} string and integer values, entry skipped")).map(Value::from),
    }
}

#[php_function(pure)]
fn array_flip(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut flipped = MapBuilder::new(array.len());
    if let Some(slots) = array.packed().filter(|_| array.has_list_layout()) {
        for (index, value) in slots.iter().map(Slot::peek).enumerate() {
            store(&mut flipped, &value, index.into(), || referenced_key(vm, &value, "flip"))?;
        }
    } else {
        for (key, value) in array.entries() {
            store(&mut flipped, &value, key.to_key().into(), || referenced_key(vm, &value, "flip"))?;
        }
    }
    Ok(flipped.finish())
}

#[php_function(pure)]
fn array_count_values(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut counts = MapBuilder::new(array.len().min(128));
    let add_one = |count: &mut Slot| count.set(count.peek().as_int().unwrap_or(0) + 1);
    for value in array.values() {
        if counts.entry(&value).map(add_one).is_none() {
            counts.entry(&referenced_key(vm, &value, "count")?).map(add_one);
        }
    }
    Ok(counts.finish())
}

#[php_function(pure)]
fn array_change_key_case(array: &Array, #[default(CASE_LOWER)] case: i64) -> Array {
    let convert = if case == CASE_LOWER { u8::to_ascii_lowercase } else { u8::to_ascii_uppercase };
    let converted = |key: Key| key.as_str().map_or(key.clone(), |name| Key::Str(name.iter().map(convert).collect()));
    array.iter().map(|(key, value)| (converted(key), value.copy_element())).collect()
}

#[php_function(pure)]
fn array_column(
    vm: &mut Vm,
    array: &Array,
    #[ty("string|int|null")] column_key: &Value,
    #[ty("string|int|null")]
    #[default(null)]
    index_key: &Value,
) -> Result<Array> {
    let (column_key, index_key) = (plain_key(column_key), plain_key(index_key));
    let mut column =
        if index_key.is_none() { Array::with_capacity(array.len()) } else { Array::with_map_capacity(array.len()) };
    let (mut column_field, mut index_field) = (Field::NONE, Field::NONE);
    for row in array.values().map(|row| row.deref_value()) {
        let value = match &column_key {
            Some(key) => cell(vm, &row, key, &mut column_field)?,
            None => Some(row.clone()),
        };
        let Some(value) = value else { continue };
        match index_key.as_ref().map(|key| cell(vm, &row, key, &mut index_field)).transpose()?.flatten() {
            Some(index) => match index.as_str().map(KeyRef::normalized).or(index.as_int().map(KeyRef::Int)) {
                Some(key) => column.set_in_map(key, value),
                None => column.set(vm.to_key(&index)?, value),
            },
            None => drop(column.push(value)),
        }
    }
    Ok(column)
}

/// An element of an array, or a property of an object, if it is there. `field` is where the last row had it.
#[inline(always)]
fn cell(vm: &mut Vm, row: &Value, key: &Key, field: &mut Field) -> Result<Option<Value>> {
    if let Some(value) = row.as_array().and_then(|array| array.get_field(*field)) {
        return Ok(Some(value.deref_value()));
    }
    match row.view() {
        View::Array(array) => {
            *field = array.locate(key).unwrap_or(Field::NONE);
            Ok(array.get(key).map(|value| value.deref_value()))
        }
        View::Object(object) => {
            let name = key.clone().into_str();
            vm.has_property(object, &name)?.then(|| vm.get_property(object, &name)).transpose()
        }
        _ => Ok(None),
    }
}

php_exports! {
    functions: array_fill, array_fill_keys, array_combine, array_flip, array_count_values, array_change_key_case, array_column;
    constants: CASE_LOWER, CASE_UPPER;
}
