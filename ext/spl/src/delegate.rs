//! Calls from SPL's classes to methods that a program may override, and to other extensions' functions.

use hathi_vm::builtin::Outcome;
use hathi_vm::prelude::*;

use crate::arrays::classes::step_directly;

const KEPT: usize = 256;

/// Some methods that have been looked for, by their class and the address of their name.
struct Found([Option<(ClassRef, &'static str, Option<&'static FunctionRef>)>; KEPT]);

impl Default for Found {
    fn default() -> Self {
        Self([None; KEPT])
    }
}

#[inline]
fn method_of(vm: &mut Vm, class: ClassRef, name: &'static str) -> Option<&'static FunctionRef> {
    if let "valid" | "current" | "key" | "next" = name {
        return class.iterator_method(name);
    }
    let entry = &mut vm.state::<Found>().0
        [(name.as_ptr() as usize + (class.id.index() << 8)).wrapping_mul(0x9e37_79b9) >> 16 & (KEPT - 1)];
    match *entry {
        Some((known_class, known, method)) if known_class == class && std::ptr::eq(known, name) => method,
        _ => entry.insert((class, name, class.method(name.as_bytes()).filter(|found| !found.is_static()))).2,
    }
}

/// Calls a method without arguments.
#[inline(always)]
pub(crate) fn consult(vm: &mut Vm, object: &Object, method: &'static str) -> Result<Value> {
    step_directly(vm, object, method).map_or_else(|| call(vm, object, method).into_result(), Ok)
}

#[inline(never)]
fn call(vm: &mut Vm, object: &Object, method: &'static str) -> Outcome {
    Outcome::of(|| match method_of(vm, vm.class_of(object), method) {
        Some(found) => vm.call_quickly(object, found, []),
        None => vm.call_method(object, method, []),
    })
}

/// Calls a method without arguments, and gives the truth of its result.
#[inline(always)]
pub(crate) fn ask(vm: &mut Vm, object: &Object, method: &'static str) -> Result<bool> {
    let answer = consult(vm, object, method)?;
    Ok(answer.as_bool().unwrap_or_else(|| hathi_ops::to_bool(&answer)))
}

/// Calls a method without arguments, for its effect.
#[inline(always)]
pub(crate) fn tell(vm: &mut Vm, object: &Object, method: &'static str) -> Result<()> {
    consult(vm, object, method).map(drop)
}

/// Whether a program's class replaces a built-in method, given in lower case.
#[inline]
pub(crate) fn overrides(class: ClassRef, method: &str) -> bool {
    class.builtin.is_none() && class.methods.get(method.as_bytes()).is_some_and(|method| method.builtin.is_none())
}
