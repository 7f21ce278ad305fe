//! The arguments of the methods that make objects lazy.

use hathi_vm::lazy::{Laziness, Strategy};
use hathi_vm::prelude::*;

use crate::reflector::failure;

pub(crate) const SKIP_INITIALIZATION_ON_SERIALIZE: i64 = 8;
pub(crate) const SKIP_DESTRUCTOR: i64 = 16;

/// The initializer is the argument at `index`, and the options follow it.
fn laziness(call: &Call, index: usize, strategy: Strategy, options: i64) -> Result<Laziness> {
    if options & !(SKIP_INITIALIZATION_ON_SERIALIZE | SKIP_DESTRUCTOR) != 0 {
        return Err(failure("contains invalid flags").about_argument(index + 2));
    }
    Ok(Laziness::new(strategy, call.argument(index).clone(), options & SKIP_INITIALIZATION_ON_SERIALIZE != 0))
}

pub(crate) fn create(vm: &mut Vm, call: &Call, class: ClassRef, strategy: Strategy, options: i64) -> Result<Object> {
    let laziness = laziness(call, 0, strategy, options)?;
    if options & SKIP_DESTRUCTOR != 0 {
        return Err(failure("does not accept ReflectionClass::SKIP_DESTRUCTOR").about_argument(2));
    }
    vm.new_lazy(class, laziness)
}

pub(crate) fn reset(
    vm: &mut Vm,
    call: &Call,
    class: ClassRef,
    object: &Object,
    strategy: Strategy,
    options: i64,
) -> Result<()> {
    check_instance(vm, class, object)?;
    let laziness = laziness(call, 1, strategy, options)?;
    if Laziness::of(object).is_some_and(|laziness| laziness.instance.is_none()) {
        return Err(failure("Object is already lazy"));
    }
    vm.reset_as_lazy(object, class, laziness, options & SKIP_DESTRUCTOR == 0)
}

/// Checks that the first argument is of a class.
pub(crate) fn check_instance(vm: &Vm, class: ClassRef, object: &Object) -> Result<()> {
    let other = || Error::argument_type(1, format!("must be of type {class}, {} given", vm.class_of(object)));
    vm.instance_of(object, class).then_some(()).ok_or_else(other)
}
