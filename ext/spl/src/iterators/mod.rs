//! Iterators over other iterators.

pub(crate) mod caching;
pub(crate) mod filters;
pub(crate) mod functions;
pub(crate) mod multiple;
pub(crate) mod outer;
pub(crate) mod recursive;
pub(crate) mod regex;
pub(crate) mod sequences;
pub(crate) mod tree;

use hathi_vm::prelude::*;

#[inline]
fn is_a(vm: &mut Vm, object: &Object, class: &'static str) -> bool {
    is_instance(vm, &object.as_value(), class)
}

/// Asks an `IteratorAggregate` for its iterator, until what it gives is an `Iterator`.
fn iterator_of(vm: &mut Vm, traversable: &Object) -> Result<Object> {
    let mut object = traversable.clone();
    while !is_a(vm, &object, "Iterator") {
        let class = vm.class_of(&object);
        let given = vm.call_method(&object, "getIterator", [])?.into_object();
        object = given.filter(|given| !given.ptr_eq(&object) && is_a(vm, given, "Traversable")).ok_or_else(|| {
            Error::exception(
                "LogicException",
                format!("{class}::getIterator() must return an object that implements Traversable"),
            )
        })?;
    }
    Ok(object)
}
