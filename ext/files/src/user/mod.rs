//! Stream wrappers written in PHP.

pub mod paths;
pub mod stream;

use hathi_vm::hathi_bytecode::{ClassKind, Modifiers};
use hathi_vm::prelude::*;

/// A new object of a wrapper's class, unless the class can have none.
fn instantiate(vm: &mut Vm, class: ClassRef, context: Option<&Resource>) -> Result<Option<Object>> {
    if class.kind() != ClassKind::Class || class.decl.modifiers.contains(Modifiers::ABSTRACT) {
        return Ok(None);
    }
    let wrapper = vm.instantiate(class)?;
    vm.set_property(&wrapper, &Str::intern(b"context"), context.into())?;
    if let Some(constructor) = &class.magic.construct {
        vm.call_on(&wrapper, constructor, [])?;
    }
    Ok(Some(wrapper))
}

/// Calls one of the optional methods of a wrapper; `None` if it has no such method.
pub fn ask<const N: usize>(
    vm: &mut Vm,
    wrapper: &Object,
    method: &str,
    arguments: [Value; N],
) -> Result<Option<Value>> {
    let callback = Array::from_iter([Value::from(wrapper), method.into()]);
    vm.callable(&callback.into())?.ok().map(|callback| vm.call(&callback, arguments)).transpose()
}

/// As [`ask`], with a warning that ends in `consequence` if there is no such method.
fn require<const N: usize>(
    vm: &mut Vm,
    wrapper: &Object,
    method: &str,
    arguments: [Value; N],
    consequence: &str,
) -> Result<Option<Value>> {
    let answer = ask(vm, wrapper, method, arguments)?;
    if answer.is_none() {
        vm.warning(format!("{}::{method} is not implemented!{consequence}", vm.class_of(wrapper)))?;
    }
    Ok(answer)
}

fn is_yes(answer: Option<Value>) -> bool {
    answer.as_ref().is_some_and(hathi_ops::to_bool)
}
