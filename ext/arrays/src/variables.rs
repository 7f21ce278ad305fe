//! Moving between arrays and the caller's variables.

use hathi_bytecode::Scope;
use hathi_heap::Ancestors;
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
fn compact(vm: &mut Vm, #[ty("")] var_name: &Value, #[ty("")] var_names: &[Value]) -> Result<Array> {
    vm.forbid_dynamic_call()?;
    let (mut variables, mut ancestors) = (Array::with_capacity(1 + var_names.len()), Ancestors::default());
    for (names, position) in [var_name].into_iter().chain(var_names).zip(1..) {
        collect(vm, &mut variables, names, position, &mut ancestors)?;
    }
    Ok(variables)
}

fn collect(
    vm: &mut Vm,
    variables: &mut Array,
    names: &Value,
    position: usize,
    ancestors: &mut Ancestors,
) -> Result<()> {
    match names.view() {
        View::Str(name) => match vm.variable(Scope::Current, name) {
            Some(value) => variables.set_column(name, value),
            None if *name == "this" => {}
            None => vm.warning(format!("Undefined variable ${name}"))?,
        },
        View::Array(names) => {
            if !ancestors.enter_array(names) {
                return Err(Error::error("Recursion detected"));
            }
            for name in names.values() {
                vm.deeper(|vm| collect(vm, variables, &name.deref_value(), position, ancestors))?;
            }
            ancestors.leave();
        }
        _ => vm.warning(format!(
            "Argument #{position} must be string or array of strings, {} given",
            vm.value_name(names)
        ))?,
    }
    Ok(())
}

fn is_identifier(name: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | 0x80..);
    name.first().is_some_and(is_letter) && name.iter().all(|byte| is_letter(byte) || byte.is_ascii_digit())
}

/// The variable that an entry is extracted to, if any.
fn variable_for(vm: &mut Vm, key: Key, mode: i64, prefix: &[u8]) -> Result<Option<Str>> {
    let (is_numbered, name) = (key.as_int().is_some(), key.into_str());
    let mut exists = || !is_numbered && name != "this" && vm.variable(Scope::Current, &name).is_some();
    let is_prefixed = match mode {
        EXTR_PREFIX_ALL | EXTR_PREFIX_SAME if name.is_empty() => return Ok(None),
        EXTR_PREFIX_ALL => true,
        EXTR_PREFIX_INVALID => !is_identifier(&name) || name == "this",
        EXTR_PREFIX_SAME => name == "this" || exists(),
        EXTR_SKIP if name == "this" || exists() => return Ok(None),
        EXTR_IF_EXISTS | EXTR_PREFIX_IF_EXISTS if !exists() => return Ok(None),
        _ => mode == EXTR_PREFIX_IF_EXISTS,
    };
    let name = if is_prefixed { Str::concat(&[prefix, b"_", &name])? } else { name };
    Ok(is_identifier(&name).then_some(name))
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
    let Some(mut source) = array.deref_value().into_array() else {
        return Err(Error::argument_type(
            1,
            format!("must be of type array, {} given", vm.value_name(&array.deref_value())),
        ));
    };
    let mode = flags & !EXTR_REFS;
    if !(EXTR_OVERWRITE..=EXTR_IF_EXISTS).contains(&mode) {
        return Err(Error::argument(2, "must be a valid extract type"));
    }
    if (EXTR_PREFIX_SAME..=EXTR_PREFIX_IF_EXISTS).contains(&mode) && call.argument(2).is_undef() {
        return Err(Error::argument(3, "is required when using this extract type"));
    }
    if !prefix.is_empty() && !is_identifier(prefix) {
        return Err(Error::argument(3, "must be a valid identifier"));
    }
    vm.forbid_dynamic_call()?;
    if flags & EXTR_REFS != 0 {
        for key in source.keys().collect::<Vec<_>>() {
            source.update(key, Value::make_reference);
        }
        array.as_reference().inspect(|variable| variable.set(&source));
    }
    let mut count = 0;
    for (key, value) in &source {
        let Some(name) = variable_for(vm, key, mode, prefix)? else { continue };
        match value.as_reference().filter(|_| flags & EXTR_REFS != 0) {
            Some(reference) => vm.bind_variable(Scope::Current, &name, reference.clone())?,
            None => vm.set_variable(Scope::Current, &name, value.deref_value())?,
        }
        count += 1;
    }
    Ok(count)
}

php_exports! {
    functions: compact, extract;
    constants: EXTR_OVERWRITE, EXTR_SKIP, EXTR_PREFIX_SAME, EXTR_PREFIX_ALL, EXTR_PREFIX_INVALID, EXTR_PREFIX_IF_EXISTS,
        EXTR_IF_EXISTS, EXTR_REFS;
}
