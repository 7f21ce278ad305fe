//! The functions that work on the call stack itself.

use crate::prelude::*;
use crate::stack::FrameId;
use crate::trace::{arguments_of, surplus_of};

/// The function that called the running built-in, unless a script did.
fn calling_function(vm: &Vm, outside_function: &str) -> Result<FrameId> {
    let caller = vm.stack.caller(vm.stack.id()).filter(|&caller| !vm.stack.at(caller).is_script());
    if vm.stack.caller(vm.stack.id()).is_none() || caller.is_some() {
        vm.forbid_dynamic_call()?;
    }
    caller.ok_or_else(|| Error::error(format!("{}() {outside_function}", vm.running_name())))
}

/// The positional arguments of that function.
fn callers_arguments(vm: &Vm, outside_function: &str) -> Result<Array> {
    let arguments = arguments_of(&vm.stack, calling_function(vm, outside_function)?);
    Ok(if arguments.is_list() {
        arguments
    } else {
        arguments.iter().filter(|(key, _)| matches!(key, Key::Int(_))).map(|(_, value)| value.clone()).collect()
    })
}

#[php_function]
fn func_get_args(vm: &mut Vm) -> Result<Array> {
    callers_arguments(vm, "cannot be called from the global scope")
}

#[php_function]
fn func_num_args(vm: &mut Vm) -> Result<usize> {
    let caller = calling_function(vm, "must be called from a function context")?;
    let surplus = surplus_of(&vm.stack, caller).map_or(0, |surplus| surplus.next_index() as usize);
    Ok(usize::from(vm.stack.at(caller).arguments) + surplus)
}

#[php_function]
fn func_get_arg(vm: &mut Vm, position: i64) -> Result<Value> {
    if position < 0 {
        return Err(Error::argument(1, "must be greater than or equal to 0"));
    }
    let argument =
        callers_arguments(vm, "cannot be called from the global scope")?.get(position).map(|value| value.clone());
    argument.ok_or_else(|| {
        Error::argument(1, "must be less than the number of the arguments passed to the currently executed function")
    })
}

/// A call's variadic arguments from `start` on, named ones included.
pub(super) fn forwarded(call: &Call, start: usize) -> Array {
    let mut arguments: Array = call.rest(start).iter().cloned().collect();
    arguments.extend(call.named.into_iter().flatten());
    arguments
}

#[php_function(named)]
fn call_user_func(call: &Call, callback: Callable, _args: &[Value]) -> Result<Value> {
    Err(Error::tail_call(callback, forwarded(call, 1)))
}

#[php_function]
fn call_user_func_array(callback: Callable, args: &Array) -> Result<Value> {
    Err(Error::tail_call(callback, args.clone()))
}

/// Keeps the caller's meaning of `static`, if the callback is a method of one of its ancestors.
fn forward_static(vm: &mut Vm, mut callback: Callable, arguments: &Array) -> Result<Value> {
    callback.called =
        vm.called_class().filter(|called| callback.called.is_some_and(|class| called.is_a(class))).or(callback.called);
    vm.call_with(&callback, arguments)
}

#[php_function]
fn forward_static_call(vm: &mut Vm, callback: Callable, args: &[Value]) -> Result<Value> {
    if vm.user_scope().is_none() {
        return Err(Error::error("Cannot call forward_static_call() when no class scope is active"));
    }
    forward_static(vm, callback, &args.iter().cloned().collect())
}

#[php_function]
fn forward_static_call_array(vm: &mut Vm, callback: Callable, args: &Array) -> Result<Value> {
    forward_static(vm, callback, args)
}

#[php_function(returns = "never")]
fn exit(
    vm: &mut Vm,
    #[ty("string|int")]
    #[default(0)]
    status: &Value,
) -> Result<()> {
    if let Some(text) = status.as_str() {
        vm.echo(text)?;
    }
    Err(Error::exit(status.as_int().map_or(vm.lifecycle.exit_status, |status| status as i32)))
}

#[php_function(name = "clone")]
fn clone_with(
    vm: &mut Vm,
    object: &Object,
    #[name("withProperties")]
    #[default([])]
    with_properties: &Array,
) -> Result<Object> {
    vm.clone_object(object, with_properties)
}

php_exports! {
    functions: func_get_args, func_num_args, func_get_arg, call_user_func, call_user_func_array, forward_static_call,
        forward_static_call_array, exit, die = exit, clone_with;
}
