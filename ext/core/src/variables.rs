//! The caller's variables as an array, and an array as its variables.

use hathi_bytecode::Scope;
use hathi_vm::prelude::*;

const EXTR_OVERWRITE: i64 = 0;
const EXTR_SKIP: i64 = 1;
const EXTR_PREFIX_SAME: i64 = 2;
const EXTR_PREFIX_ALL: i64 = 3;
const EXTR_PREFIX_INVALID: i64 = 4;
const EXTR_PREFIX_IF_EXISTS: i64 = 5;
const EXTR_IF_EXISTS: i64 = 6;
const EXTR_REFS: i64 = 256;

#[php_function]
fn get_defined_vars(vm: &mut Vm) -> Result<Array> {
    vm.forbid_dynamic_call()?;
    Ok(vm.variables(Scope::Current))
}

/// Adds the variables that argument number `position` names. `open` lists the arrays on the way to it.
fn gather(vm: &mut Vm, found: &mut Array, names: &Value, position: usize, open: &mut Vec<usize>) -> Result<()> {
    match names.view() {
        View::Str(name) => match vm.variable(Scope::Current, name) {
            Some(value) => found.set(name, value),
            None if *name == "this" => {}
            None => vm.warning(format!("Undefined variable ${name}"))?,
        },
        View::Array(names) if open.contains(&names.identity()) => return Err(Error::error("Recursion detected")),
        View::Array(names) => {
            open.push(names.identity());
            vm.deeper(|vm| names.values().try_for_each(|name| gather(vm, found, &name.deref_value(), position, open)))?;
            open.pop();
        }
        _ => vm.warning(format!(
            "Argument #{position} must be string or array of strings, {} given",
            vm.value_name(names)
        ))?,
    }
    Ok(())
}

#[php_function]
fn compact(vm: &mut Vm, #[ty("")] var_name: &Value, #[ty("")] var_names: &[Value]) -> Result<Array> {
    vm.forbid_dynamic_call()?;
    let mut found = Array::new();
    for (index, names) in std::iter::once(var_name).chain(var_names).enumerate() {
        gather(vm, &mut found, names, index + 1, &mut Vec::new())?;
    }
    Ok(found)
}

fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..))
}

/// The variable that `extract` makes of a key, if any.
fn target(vm: &mut Vm, key: &Key, mode: i64, prefix: &[u8]) -> Result<Option<Str>> {
    let name = key.clone().into_str();
    let (is_this, is_number) = (name == "this", key.as_int().is_some());
    let exists = !is_this && vm.variable(Scope::Current, &name).is_some();
    let is_prefixed = match mode {
        EXTR_PREFIX_ALL if !name.is_empty() => true,
        EXTR_PREFIX_INVALID => is_this || !is_identifier(&name),
        _ if is_number || name.is_empty() => return Ok(None),
        EXTR_PREFIX_SAME => exists || is_this,
        EXTR_PREFIX_IF_EXISTS if exists => true,
        EXTR_OVERWRITE | EXTR_IF_EXISTS if name == "GLOBALS" => return Ok(None),
        EXTR_OVERWRITE => false,
        EXTR_IF_EXISTS if exists => false,
        EXTR_SKIP if !exists && !is_this => false,
        _ => return Ok(None),
    };
    Ok(Some(if is_prefixed { Str::concat(&[prefix, b"_", &name])? } else { name }).filter(|name| is_identifier(name)))
}

/// Makes an element of the array a reference, if it is not one, and returns that.
fn share(array: &mut Array, key: &Key) -> Ref {
    array.update(key, |element| {
        let reference = element.as_reference().cloned().unwrap_or_else(|| Ref::new(element.take()));
        *element = reference.clone().into();
        reference
    })
}

#[php_function]
fn extract(
    vm: &mut Vm,
    call: &Call,
    #[prefer_ref]
    #[ty("array")]
    array: &Value,
    #[default(EXTR_OVERWRITE)] flags: i64,
    #[default("")] prefix: &[u8],
) -> Result<i64> {
    let mut entries = vm.coerce_argument(0, &array.deref_value())?.into_array().unwrap_or_default();
    let mode = flags & !EXTR_REFS;
    if !(EXTR_OVERWRITE..=EXTR_IF_EXISTS).contains(&mode) {
        return Err(Error::argument(2, "must be a valid extract type"));
    } else if (EXTR_PREFIX_SAME..=EXTR_PREFIX_IF_EXISTS).contains(&mode) && call.args.len() < 3 {
        return Err(Error::argument(3, "is required when using this extract type"));
    } else if !prefix.is_empty() && !is_identifier(prefix) {
        return Err(Error::argument(3, "must be a valid identifier"));
    }
    vm.forbid_dynamic_call()?;
    let mut count = 0;
    for (key, value) in entries.clone().iter() {
        let Some(name) = target(vm, &key, mode, prefix)? else { continue };
        if flags & EXTR_REFS == 0 {
            vm.set_variable(Scope::Current, &name, value.deref_value())?;
        } else {
            let in_place = array.as_reference().and_then(|variable| variable.with_array(|array| share(array, &key)));
            vm.bind_variable(Scope::Current, &name, in_place.unwrap_or_else(|| share(&mut entries, &key)))?;
        }
        count += 1;
    }
    Ok(count)
}

php_exports! {
    functions: get_defined_vars, compact, extract;
    constants: EXTR_OVERWRITE, EXTR_SKIP, EXTR_PREFIX_SAME, EXTR_PREFIX_ALL, EXTR_PREFIX_INVALID, EXTR_PREFIX_IF_EXISTS,
        EXTR_IF_EXISTS, EXTR_REFS;
}
