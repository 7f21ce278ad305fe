//! Iterators that pass on only what they accept.

use hathi_vm::prelude::*;

use super::outer::{Role, advance_inner, construct, fetch, inner, not_constructed, rewind_inner, state};
use crate::delegate::{ask, consult, tell};

fn fetch_accepted(vm: &mut Vm, filter: &Object) -> Result<()> {
    while fetch(vm, filter)? && !ask(vm, filter, "accept")? {
        tell(vm, &inner(filter)?, "next")?;
    }
    Ok(())
}

pub(super) fn inner_has_children(vm: &mut Vm, filter: &Object) -> Result<bool> {
    ask(vm, &inner(filter)?, "hasChildren")
}

/// A filter of the same class over the inner iterator's children, made with `arguments` after them.
pub(super) fn filter_children(
    vm: &mut Vm,
    filter: &Object,
    arguments: impl IntoIterator<Item = Value>,
) -> Result<Object> {
    let children = consult(vm, &inner(filter)?, "getChildren")?;
    vm.construct(vm.class_of(filter), [children].into_iter().chain(arguments))
}

struct FilterIterator;

#[php_class(abstract, stateless, extends = "IteratorIterator", tentative)]
impl FilterIterator {
    fn accept(this: &Object) -> bool;

    fn __construct(vm: &mut Vm, this: &Object, #[ty("Iterator")] iterator: &Object) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Plain)
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewind_inner(vm, this)?;
        fetch_accepted(vm, this)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        advance_inner(vm, this)?;
        fetch_accepted(vm, this)
    }
}

struct RecursiveFilterIterator;

#[php_class(abstract, stateless, extends = "FilterIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveFilterIterator {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("RecursiveIterator")] iterator: &Object) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Plain)
    }

    fn has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
        inner_has_children(vm, this)
    }

    #[php(returns = "?RecursiveFilterIterator")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Object> {
        filter_children(vm, this, [])
    }
}

struct ParentIterator;

#[php_class(stateless, extends = "RecursiveFilterIterator", tentative)]
impl ParentIterator {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("RecursiveIterator")] iterator: &Object) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Plain)
    }

    fn accept(vm: &mut Vm, this: &Object) -> Result<bool> {
        inner_has_children(vm, this)
    }
}

/// The callback as it was given.
fn callback_of(filter: &Object) -> Result<Value> {
    match &state(filter)?.role {
        Role::Callback(_, written) => Ok(written.get()),
        _ => Err(not_constructed()),
    }
}

struct CallbackFilterIterator;

#[php_class(stateless, extends = "FilterIterator", tentative)]
impl CallbackFilterIterator {
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[ty("Iterator")] iterator: &Object,
        callback: Callable,
    ) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Callback(callback.into(), Slot::new(call.argument(1).clone())))
    }

    fn accept(vm: &mut Vm, this: &Object) -> Result<bool> {
        let outer = state(this)?;
        let Some((key, value)) = &outer.entry else { return Ok(false) };
        let Role::Callback(callback, _) = &outer.role else { return Err(not_constructed()) };
        let (callback, arguments) =
            (callback.get().ok_or_else(not_constructed)?, [value.get(), key.get(), outer.inner.get()]);
        drop(outer);
        Ok(hathi_ops::to_bool(&vm.call_back(&callback, arguments)?))
    }
}

struct RecursiveCallbackFilterIterator;

#[php_class(stateless, extends = "CallbackFilterIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveCallbackFilterIterator {
    fn __construct(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        #[ty("RecursiveIterator")] iterator: &Object,
        callback: Callable,
    ) -> Result<()> {
        CallbackFilterIterator::__construct(vm, call, this, iterator, callback)
    }

    fn has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
        inner_has_children(vm, this)
    }

    #[php(returns = "RecursiveCallbackFilterIterator")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Object> {
        filter_children(vm, this, [callback_of(this)?])
    }
}

php_exports! {
    classes: FilterIterator, RecursiveFilterIterator, ParentIterator, CallbackFilterIterator, RecursiveCallbackFilterIterator;
}
