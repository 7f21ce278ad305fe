//! Combining arrays.

use hathi_heap::Ancestors;
use hathi_vm::builtin::index_occupied;
use hathi_vm::prelude::*;

use crate::slice::Renumbered;

/// The arguments of a variadic whose type is `array`.
pub(crate) fn each_array(arguments: &[Value]) -> impl Iterator<Item = &Array> + Clone {
    arguments.iter().filter_map(Value::as_array)
}

#[php_function(pure)]
fn array_merge(#[ty("array")] arrays: &[Value]) -> Result<Array> {
    let mut parts = each_array(arrays).filter(|array| !array.is_empty());
    let Some(first) = parts.next() else { return Ok(Array::new()) };
    let len = each_array(arrays).map(Array::len).sum();
    let mut merged = match first.has_list_layout() {
        true if len == first.len() => return Ok(first.clone()),
        false if first.is_as_if_new() && first.has_only_string_keys() => first.clone(),
        _ => {
            let mut merged = Array::try_with_capacity(len)?;
            append(&mut merged, first);
            merged
        }
    };
    parts.for_each(|array| append(&mut merged, array));
    Ok(merged)
}

#[inline(always)]
pub(crate) fn append(merged: &mut Array, array: &Array) {
    if array.has_list_layout() {
        merged.extend_from(array, 0..array.len());
    } else {
        merged.append_renumbered(array.iter());
    }
}

#[php_function(pure)]
fn array_replace(array: &Array, #[ty("array")] replacements: &[Value]) -> Array {
    let mut replaced = array.clone();
    each_array(replacements).for_each(|replacement| replaced.append_keyed(replacement.iter()));
    replaced
}

fn recursion() -> Error {
    Error::error("Recursion detected")
}

#[php_function]
fn array_merge_recursive(vm: &mut Vm, #[ty("array")] arrays: &[Value]) -> Result<Array> {
    let mut merged = Array::new();
    each_array(arrays).try_for_each(|array| merge_into(vm, &mut merged, array, &mut Ancestors::default()))?;
    Ok(merged)
}

fn merge_into(vm: &mut Vm, merged: &mut Array, array: &Array, ancestors: &mut Ancestors) -> Result<()> {
    for (key, value) in array {
        let Key::Str(key) = key else {
            merged.push(value.copy_element()).then_some(()).ok_or_else(index_occupied)?;
            continue;
        };
        let Some(old) = merged.get(&key).map(|old| old.deref_value()) else {
            merged.set(key, value.copy_element());
            continue;
        };
        let (mut inner, new) =
            (if old.is_null() { Array::from_iter([Value::NULL]) } else { vm.to_array(&old)? }, value.deref_value());
        if matches!(new.view(), View::Array(_) | View::Object(_)) {
            let (original, new) = (inner.clone(), vm.to_array(&new)?);
            ancestors.enter_array(&original).then_some(()).ok_or_else(recursion)?;
            vm.deeper(|vm| merge_into(vm, &mut inner, &new, ancestors))?;
            ancestors.leave();
        } else if !inner.push(new) {
            return Err(index_occupied());
        }
        merged.set(key, inner);
    }
    Ok(())
}

#[php_function]
fn array_replace_recursive(vm: &mut Vm, array: &Array, #[ty("array")] replacements: &[Value]) -> Result<Array> {
    let mut replaced = array.clone();
    each_array(replacements).try_for_each(|array| replace_in(vm, &mut replaced, array, &mut Ancestors::default()))?;
    Ok(replaced)
}

fn replace_in(vm: &mut Vm, replaced: &mut Array, replacement: &Array, ancestors: &mut Ancestors) -> Result<()> {
    for (key, value) in replacement.entries() {
        let both = value
            .deref_value()
            .into_array()
            .and_then(|new| Some((replaced.get(key)?.deref_value().into_array()?, new)));
        let Some((mut inner, new)) = both else {
            replaced.set(key, value.copy_element());
            continue;
        };
        ancestors.enter_array(&new).then_some(()).ok_or_else(recursion)?;
        vm.deeper(|vm| replace_in(vm, &mut inner, &new, ancestors))?;
        ancestors.leave();
        replaced.set(key, inner);
    }
    Ok(())
}

php_exports! {
    functions: array_merge, array_replace, array_merge_recursive, array_replace_recursive;
}
