//! Error and exception handlers, and stack traces.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use hathi_vm::hathi_heap::message_bytes;
use hathi_vm::prelude::*;
use hathi_vm::{Handler, TraceOptions};

const E_USER_NOTICE: i64 = Level::USER_NOTICE.bits();
const E_ALL: i64 = Level::ALL.bits();
const DEBUG_BACKTRACE_PROVIDE_OBJECT: i64 = 1;
const DEBUG_BACKTRACE_IGNORE_ARGS: i64 = 2;

#[php_function(pure)]
fn error_reporting(vm: &mut Vm, #[default(null)] error_level: Option<i64>) -> Result<i64> {
    let previous = vm.errors.reporting;
    if let Some(level) = error_level.filter(|&level| level != previous) {
        vm.set_ini(b"error_reporting", Some(Str::from_int(level)))?;
    }
    Ok(previous)
}

#[php_function(returns = "true")]
fn trigger_error(vm: &mut Vm, message: &Str, #[default(E_USER_NOTICE)] error_level: i64) -> Result<bool> {
    let level = Level::from_bits_retain(error_level);
    match level {
        Level::USER_WARNING | Level::USER_NOTICE | Level::USER_DEPRECATED => {}
        Level::USER_ERROR => vm.raise(
            Level::DEPRECATED,
            "Passing E_USER_ERROR to trigger_error() is deprecated since 8.4, throw an exception or call exit with a string message instead",
        )?,
        _ => return Err(Error::argument(2, "must be one of E_USER_ERROR, E_USER_WARNING, E_USER_NOTICE, or E_USER_DEPRECATED")),
    }
    vm.raise_text(level, message.clone()).map(|()| true)
}

#[inline(always)]
fn handler(call: &Call, callback: Option<Callable>) -> Option<Handler> {
    callback.map(|callable| Handler { given: call.argument(0).clone(), callable })
}

#[php_function(returns = "")]
#[inline(always)]
fn set_error_handler(
    vm: &mut Vm,
    call: &Call,
    callback: Option<Callable>,
    #[default(E_ALL)] error_levels: i64,
) -> Option<Value> {
    let previous = get_error_handler(vm);
    let errors = &mut vm.errors;
    errors
        .earlier_handlers
        .push(std::mem::replace(&mut errors.handler, handler(call, callback).map(|new| (new, error_levels))));
    previous
}

#[php_function(returns = "true")]
fn restore_error_handler(vm: &mut Vm) -> bool {
    vm.errors.handler = vm.errors.earlier_handlers.pop().flatten();
    true
}

#[php_function(returns = "?callable")]
fn get_error_handler(vm: &mut Vm) -> Option<Value> {
    vm.errors.handler.as_ref().map(|(handler, _)| handler.given.clone())
}

#[php_function(returns = "")]
#[inline(always)]
fn set_exception_handler(vm: &mut Vm, call: &Call, callback: Option<Callable>) -> Option<Value> {
    let previous = get_exception_handler(vm);
    let errors = &mut vm.errors;
    errors.earlier_exception_handlers.push(std::mem::replace(&mut errors.exception_handler, handler(call, callback)));
    previous
}

#[php_function(returns = "true")]
fn restore_exception_handler(vm: &mut Vm) -> bool {
    vm.errors.exception_handler = vm.errors.earlier_exception_handlers.pop().flatten();
    true
}

#[php_function(returns = "?callable")]
fn get_exception_handler(vm: &mut Vm) -> Option<Value> {
    vm.errors.exception_handler.as_ref().map(|handler| handler.given.clone())
}

#[php_function(pure)]
fn error_get_last(vm: &mut Vm) -> Option<Array> {
    let last = vm.errors.last.clone()?;
    let trace = vm.errors.fatal_trace.clone().filter(|_| last.level.intersects(Level::FATAL));
    Some(
        record! { "type" => last.level.bits(), "message" => last.message, "file" => last.file, "line" => last.line, "trace" => if_any(trace) },
    )
}

#[php_function]
fn error_clear_last(vm: &mut Vm) {
    vm.errors.last = None;
}

#[php_function]
fn error_log(
    vm: &mut Vm,
    message: &[u8],
    #[default(0)] message_type: i64,
    #[default(null)] destination: Option<&[u8]>,
    // Headers for type 1, and there is no mailer.
    #[default(null)] _additional_headers: Option<&[u8]>,
) -> Result<bool> {
    vm.flush_output()?;
    Ok(match message_type {
        1 => false,
        2 => return Err(Error::value_error("TCP/IP option is not available for error logging")),
        3 => {
            let path = std::ffi::OsStr::from_bytes(destination.unwrap_or_default());
            std::fs::File::options()
                .append(true)
                .create(true)
                .open(path)
                .and_then(|mut file| file.write_all(message))
                .is_ok()
        }
        4 => std::io::stderr().write_all(&[message, b"\n"].concat()).is_ok(),
        _ => {
            vm.log(message);
            true
        }
    })
}

#[php_function]
fn debug_backtrace(
    vm: &mut Vm,
    #[default(DEBUG_BACKTRACE_PROVIDE_OBJECT)] options: i64,
    #[default(0)] limit: i64,
) -> Array {
    let Ok(limit) = usize::try_from(limit) else { return Array::new() };
    let (with_objects, with_arguments) =
        (options & DEBUG_BACKTRACE_PROVIDE_OBJECT != 0, options & DEBUG_BACKTRACE_IGNORE_ARGS == 0);
    vm.backtrace(TraceOptions { skip: 1, limit, with_objects, with_arguments })
}

#[php_function]
fn debug_print_backtrace(vm: &mut Vm, #[default(0)] options: i64, #[default(0)] limit: i64) -> Result<()> {
    let trace = debug_backtrace(vm, options, limit);
    let text = vm.trace_text(&trace, false)?;
    vm.echo(&message_bytes(&text))
}

php_exports! {
    functions: error_reporting, trigger_error, user_error = trigger_error, set_error_handler, restore_error_handler,
        get_error_handler, set_exception_handler, restore_exception_handler, get_exception_handler, error_get_last,
        error_clear_last, error_log, debug_backtrace, debug_print_backtrace;
    constants: E_ERROR = Level::ERROR.bits(), E_WARNING = Level::WARNING.bits(), E_PARSE = Level::PARSE.bits(),
        E_NOTICE = Level::NOTICE.bits(), E_CORE_ERROR = Level::CORE_ERROR.bits(),
        E_CORE_WARNING = Level::CORE_WARNING.bits(), E_COMPILE_ERROR = Level::COMPILE_ERROR.bits(),
        E_COMPILE_WARNING = Level::COMPILE_WARNING.bits(), E_USER_ERROR = Level::USER_ERROR.bits(),
        E_USER_WARNING = Level::USER_WARNING.bits(), E_USER_NOTICE,
        #[deprecated(since = "8.4", note = "the error level was removed")] E_STRICT = 2048,
        E_RECOVERABLE_ERROR = Level::RECOVERABLE_ERROR.bits(), E_DEPRECATED = Level::DEPRECATED.bits(),
        E_USER_DEPRECATED = Level::USER_DEPRECATED.bits(), E_ALL, DEBUG_BACKTRACE_PROVIDE_OBJECT,
        DEBUG_BACKTRACE_IGNORE_ARGS;
}
