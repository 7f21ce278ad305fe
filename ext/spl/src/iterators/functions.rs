//! The `iterator_*` functions.

use std::ops::ControlFlow;

use hathi_vm::prelude::*;

use super::iterator_of;
use crate::delegate::{ask, tell};

/// Counts the steps of an iterator without reading it, for as long as `goes_on` says.
fn count_steps(vm: &mut Vm, traversable: &Object, mut goes_on: impl FnMut(&mut Vm) -> Result<bool>) -> Result<usize> {
    let iterator = iterator_of(vm, traversable)?;
    tell(vm, &iterator, "rewind")?;
    let mut count = 0;
    while ask(vm, &iterator, "valid")? {
        count += 1;
        if !goes_on(vm)? {
            break;
        }
        tell(vm, &iterator, "next")?;
    }
    Ok(count)
}

#[php_function]
fn iterator_apply(
    vm: &mut Vm,
    #[ty("Traversable")] iterator: &Object,
    callback: Callable,
    #[default(null)] args: Option<&Array>,
) -> Result<usize> {
    let arguments = args.cloned().unwrap_or_default();
    count_steps(vm, iterator, |vm| Ok(hathi_ops::to_bool(&vm.call_with(&callback, &arguments)?)))
}

#[php_function]
fn iterator_count(vm: &mut Vm, #[ty("Traversable|array")] iterator: &Value) -> Result<usize> {
    match iterator.as_object() {
        Some(object) => count_steps(vm, object, |_| Ok(true)),
        None => Ok(iterator.as_array().map_or(0, Array::len)),
    }
}

#[php_function]
fn iterator_to_array(
    vm: &mut Vm,
    #[ty("Traversable|array")] iterator: &Value,
    #[default(true)] preserve_keys: bool,
) -> Result<Array> {
    if let Some(array) = iterator.as_array().filter(|array| preserve_keys || array.is_list()) {
        return Ok(array.clone());
    }
    let mut array = Array::new();
    vm.iterate(iterator, |vm, key, value| {
        if preserve_keys {
            match key.as_int() {
                Some(index) => array.set(index, value),
                None => array.set(vm.to_key(&key)?, value),
            }
        } else {
            array.push(value);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(array)
}

php_exports! {
    functions: iterator_apply, iterator_count, iterator_to_array;
}
