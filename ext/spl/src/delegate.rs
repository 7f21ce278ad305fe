//! Calls from SPL's classes to methods that a program may override, and to other extensions' functions.

use hathi_vm::prelude::*;

/// Calls a method without arguments.
#[inline]
pub(crate) fn consult(vm: &mut Vm, object: &Object, method: &str) -> Result<Value> {
    let class = vm.class_of(object);
    match class.iterator_method(method).or_else(|| class.method(method.as_bytes()).filter(|found| !found.is_static())) {
        Some(found) => vm.call_quickly(object, found, []),
        None => vm.call_method(object, method, []),
    }
}

/// Calls a method without arguments, and gives the truth of its result.
#[inline]
pub(crate) fn ask(vm: &mut Vm, object: &Object, method: &str) -> Result<bool> {
    Ok(hathi_ops::to_bool(&consult(vm, object, method)?))
}

/// Calls a method without arguments, for its effect.
#[inline]
pub(crate) fn tell(vm: &mut Vm, object: &Object, method: &str) -> Result<()> {
    consult(vm, object, method).map(drop)
}

/// Whether a program's class replaces a built-in method, given in lower case.
pub(crate) fn overrides(class: ClassRef, method: &str) -> bool {
    class.builtin.is_none() && class.methods.get(method.as_bytes()).is_some_and(|method| method.builtin.is_none())
}
