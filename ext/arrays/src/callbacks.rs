//! Mapping, filtering and searching with a callback.

use hathi_vm::prelude::*;

use crate::merge::each_array;

const ARRAY_FILTER_USE_BOTH: i64 = 1;
const ARRAY_FILTER_USE_KEY: i64 = 2;

#[php_function]
fn array_map(vm: &mut Vm, callback: Option<Callable>, array: &Array, #[ty("array")] arrays: &[Value]) -> Result<Array> {
    match (&callback, arrays) {
        (None, []) => return Ok(array.clone()),
        (Some(callback), []) => {
            return array.try_map(
                #[inline(always)]
                |value| vm.call_back(callback, [value.copy_element()]),
            );
        }
        _ => {}
    }
    let mut columns: Vec<_> = [array].into_iter().chain(each_array(arrays)).map(Array::values).collect();
    let len = columns.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
    let mut mapped = Array::with_capacity(len);
    for _ in 0..len {
        let row = columns.iter_mut().map(|column| column.next().map_or(Value::NULL, |value| value.copy_element()));
        mapped.push(match &callback {
            Some(callback) => vm.call(callback, row)?,
            None => row.collect::<Array>().into(),
        });
    }
    Ok(mapped)
}

#[php_function]
fn array_filter(
    vm: &mut Vm,
    array: &Array,
    #[default(null)] callback: Option<Callable>,
    #[default(0)] mode: i64,
) -> Result<Array> {
    let Some(callback) = &callback else { return array.filtered(|_, value| is_true(vm, value)) };
    array.filtered(
        #[inline(always)]
        |key, value| {
            let verdict = match mode {
                ARRAY_FILTER_USE_KEY => vm.call_back(callback, [key.to_key().into()])?,
                ARRAY_FILTER_USE_BOTH => vm.call_back(callback, [value.copy_element(), key.to_key().into()])?,
                _ => vm.call_back(callback, [value.copy_element()])?,
            };
            is_true(vm, &verdict)
        },
    )
}

#[inline(always)]
fn is_true(vm: &mut Vm, value: &Value) -> Result<bool> {
    let plain = value.as_bool().or(value.as_int().map(|int| int != 0));
    plain
        .or_else(|| value.as_str().map(|text| hathi_ops::str_to_bool(text)))
        .map_or_else(|| vm.to_bool(&value.deref_value()), Ok)
}

#[php_function]
fn array_reduce(vm: &mut Vm, array: &Array, callback: Callable, #[default(null)] initial: &Value) -> Result<Value> {
    let mut carry = initial.clone();
    for value in array.values() {
        carry = vm.call_back(&callback, [carry, value.copy_element()])?;
    }
    Ok(carry)
}

/// The first entry for which the callback's result is `wanted`.
fn first_where(vm: &mut Vm, array: &Array, callback: &Callable, wanted: bool) -> Result<Option<(Key, Value)>> {
    for (key, value) in array.entries() {
        let verdict = vm.call_back(callback, [value.copy_element(), key.to_key().into()])?;
        if is_true(vm, &verdict)? == wanted {
            return Ok(Some((key.to_key(), value.deref_value())));
        }
    }
    Ok(None)
}

#[php_function]
fn array_find(vm: &mut Vm, array: &Array, callback: Callable) -> Result<Option<Value>> {
    Ok(first_where(vm, array, &callback, true)?.map(|(_, value)| value))
}

#[php_function]
fn array_find_key(vm: &mut Vm, array: &Array, callback: Callable) -> Result<Option<Value>> {
    Ok(first_where(vm, array, &callback, true)?.map(|(key, _)| key.into()))
}

#[php_function]
fn array_any(vm: &mut Vm, array: &Array, callback: Callable) -> Result<bool> {
    Ok(first_where(vm, array, &callback, true)?.is_some())
}

#[php_function]
fn array_all(vm: &mut Vm, array: &Array, callback: Callable) -> Result<bool> {
    Ok(first_where(vm, array, &callback, false)?.is_none())
}

php_exports! {
    functions: array_map, array_filter, array_reduce, array_find, array_find_key, array_any, array_all;
    constants: ARRAY_FILTER_USE_BOTH, ARRAY_FILTER_USE_KEY;
}
