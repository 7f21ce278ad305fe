//! Making arrays from keys and values.

use hathi_vm::prelude::*;

use crate::stack::next_element_occupied;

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

/// As [`plain_key`], if the value is no reference.
#[inline(always)]
fn borrowed_key(value: &Value) -> Option<KeyRef<'_>> {
    value.as_str().map(KeyRef::normalized).or(value.as_int().map(KeyRef::Int))
}

/// The key for a value of any type, by way of its string.
fn stringified_key(vm: &mut Vm, value: &Value) -> Result<Key> {
    plain_key(value).map_or_else(|| vm.to_str(value).map(Key::normalized), Ok)
}

/// An empty array for up to `len` entries whose keys come from data.
fn keyed_by_data(len: usize) -> Array {
    if len > 2 { Array::with_map_capacity(len) } else { Array::new() }
}

#[php_function(pure)]
fn array_fill(start_index: i64, count: i64, value: &Value) -> Result<Array> {
    let len = usize::try_from(count).map_err(|_| Error::argument(2, "must be greater than or equal to 0"))?;
    if len >= Array::MAX_LEN {
        return Err(Error::argument(2, "is too large"));
    }
    start_index.checked_add((count - 1).max(0)).ok_or_else(next_element_occupied)?;
    if start_index == 0 {
        return Ok(Array::try_list(len, |_| value.clone())?);
    }
    let mut filled = Array::try_with_map_capacity(len)?;
    filled.extend((0..count).map(|offset| (start_index + offset, value)));
    Ok(filled)
}

#[php_function(pure)]
fn array_fill_keys(vm: &mut Vm, keys: &Array, value: &Value) -> Result<Array> {
    let mut filled = keyed_by_data(keys.len());
    for key in keys.values() {
        match borrowed_key(&key) {
            Some(key) => filled.set_in_map(key, value.clone()),
            None => filled.set(stringified_key(vm, &key)?, value),
        }
    }
    Ok(filled)
}

#[php_function(pure)]
fn array_combine(vm: &mut Vm, keys: &Array, values: &Array) -> Result<Array> {
    if keys.len() != values.len() {
        return Err(Error::argument(1, "and argument #2 ($values) must have the same number of elements"));
    }
    // Few keys are likely to be the columns of a table, which recur.
    let is_row = keys.len() <= 32;
    let mut combined = if is_row { Array::with_capacity(keys.len()) } else { keyed_by_data(keys.len()) };
    for (key, value) in keys.values().zip(values.values()) {
        match borrowed_key(&key) {
            Some(key) if is_row => combined.set_column(key, value.copy_element()),
            Some(key) => combined.set_in_map(key, value.copy_element()),
            None => combined.set(stringified_key(vm, &key)?, value.copy_element()),
        }
    }
    Ok(combined)
}

#[php_function(pure)]
fn array_flip(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut flipped = keyed_by_data(array.len());
    for (key, value) in array.entries() {
        match borrowed_key(&value) {
            Some(new_key) => flipped.set_in_map(new_key, key.to_key().into()),
            None if let Some(new_key) = plain_key(&value) => flipped.set(new_key, key.to_key()),
            None => vm.warning("Can only flip string and integer values, entry skipped")?,
        }
    }
    Ok(flipped)
}

#[php_function(pure)]
fn array_count_values(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut counts = keyed_by_data(array.len().min(64));
    for value in array.values() {
        let value = value.deref_value();
        match borrowed_key(&value) {
            Some(key) => counts.update(key, |count| *count = Value::int(count.as_int().unwrap_or(0) + 1)),
            None => vm.warning("Can only count string and integer values, entry skipped")?,
        }
    }
    Ok(counts)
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
    let mut column = if index_key.is_none() { Array::with_capacity(array.len()) } else { keyed_by_data(array.len()) };
    for row in array.values().map(|row| row.deref_value()) {
        let value = match &column_key {
            Some(key) => cell(vm, &row, key)?,
            None => Some(row.clone()),
        };
        let Some(value) = value else { continue };
        match index_key.as_ref().map(|key| cell(vm, &row, key)).transpose()?.flatten() {
            Some(index) => match borrowed_key(&index) {
                Some(key) => column.set_in_map(key, value),
                None => column.set(vm.to_key(&index)?, value),
            },
            None => drop(column.push(value)),
        }
    }
    Ok(column)
}

/// An element of an array, or a property of an object, if it is there.
#[inline(always)]
fn cell(vm: &mut Vm, row: &Value, key: &Key) -> Result<Option<Value>> {
    match row.view() {
        View::Array(array) => Ok(array.get(key).map(|value| value.deref_value())),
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
