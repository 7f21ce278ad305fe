//! Output buffers.

use hathi_vm::prelude::*;
use hathi_vm::{OutputBuffer, OutputFlags};

pub const ABILITIES: OutputFlags = OutputFlags::CLEANABLE.union(OutputFlags::FLUSHABLE).union(OutputFlags::REMOVABLE);
pub const PHP_OUTPUT_HANDLER_STDFLAGS: i64 = ABILITIES.bits();
const DISCARD: OutputFlags = OutputFlags::CLEAN.union(OutputFlags::FINAL);

#[php_function]
pub fn ob_start(
    vm: &mut Vm,
    #[ty("")]
    #[default(null)]
    callback: &Value,
    #[default(0)] chunk_size: i64,
    #[default(PHP_OUTPUT_HANDLER_STDFLAGS)] flags: i64,
) -> Result<bool> {
    let (handler, name) = match (!callback.is_null()).then(|| vm.callable(callback)).transpose()? {
        None => (None, name!("default output handler")),
        Some(Ok(handler)) => (Some(handler), vm.callable_name(callback)?),
        Some(Err(reason)) => {
            return vm.warning(reason).and_then(|()| vm.notice("Failed to create buffer")).map(|()| false);
        }
    };
    let (chunk_size, flags) = (chunk_size.max(0) as usize, OutputFlags::from_bits_truncate(flags) & ABILITIES);
    vm.push_output_buffer(OutputBuffer { contents: StrBuf::new(), handler, name, chunk_size, flags }).map(|()| true)
}

/// Drains the innermost buffer if it has the ability; else says that it could not `verb`, or that there is none.
fn drain(vm: &mut Vm, reason: OutputFlags, ability: OutputFlags, verb: &str, if_none: &str) -> Result<bool> {
    let complaint = match vm.output.buffers.last() {
        Some(buffer) if buffer.flags.contains(ability) => return vm.drain_output_buffer(reason).map(|()| true),
        Some(buffer) => format!("Failed to {verb} buffer of {} ({})", buffer.name, vm.output.buffers.len() - 1),
        None => format!("Failed to {if_none}"),
    };
    vm.notice(complaint).map(|()| false)
}

#[php_function]
fn ob_flush(vm: &mut Vm) -> Result<bool> {
    drain(vm, OutputFlags::FLUSH, OutputFlags::FLUSHABLE, "flush", "flush buffer. No buffer to flush")
}

#[php_function]
fn ob_clean(vm: &mut Vm) -> Result<bool> {
    drain(vm, OutputFlags::CLEAN, OutputFlags::CLEANABLE, "delete", "delete buffer. No buffer to delete")
}

#[php_function]
fn ob_end_flush(vm: &mut Vm) -> Result<bool> {
    drain(
        vm,
        OutputFlags::FINAL,
        OutputFlags::REMOVABLE,
        "send",
        "delete and flush buffer. No buffer to delete or flush",
    )
}

#[php_function]
fn ob_end_clean(vm: &mut Vm) -> Result<bool> {
    drain(vm, DISCARD, OutputFlags::REMOVABLE, "discard", "delete buffer. No buffer to delete")
}

/// The contents of the innermost buffer, which `end` then removes.
fn take(vm: &mut Vm, end: fn(&mut Vm) -> Result<bool>) -> Result<Option<Str>> {
    let contents = ob_get_contents(vm);
    if !end(vm)? && contents.is_some() {
        drain(vm, DISCARD, OutputFlags::REMOVABLE, "delete", "")?;
    }
    Ok(contents)
}

#[php_function(or_false)]
fn ob_get_flush(vm: &mut Vm) -> Result<Option<Str>> {
    take(vm, ob_end_flush)
}

#[php_function(or_false)]
fn ob_get_clean(vm: &mut Vm) -> Result<Option<Str>> {
    if vm.output.buffers.is_empty() { Ok(None) } else { take(vm, ob_end_clean) }
}

#[php_function(pure, or_false)]
fn ob_get_contents(vm: &mut Vm) -> Option<Str> {
    vm.output.buffers.last().map(|buffer| Str::new(&buffer.contents))
}

#[php_function(pure)]
fn ob_get_level(vm: &mut Vm) -> usize {
    vm.output.buffers.len()
}

#[php_function(or_false)]
fn ob_get_length(vm: &mut Vm) -> Option<usize> {
    vm.output.buffers.last().map(|buffer| buffer.contents.len())
}

#[php_function]
fn ob_list_handlers(vm: &mut Vm) -> Array {
    vm.output.buffers.iter().map(|buffer| Value::from(&buffer.name)).collect()
}

#[php_function]
fn ob_get_status(vm: &mut Vm, #[default(false)] full_status: bool) -> Array {
    let mut statuses = vm.output.buffers.iter().enumerate().map(|(level, buffer)| {
        let (kind, used) = (i64::from(buffer.handler.is_some()), buffer.contents.len());
        let step = if buffer.chunk_size > 1 { buffer.chunk_size.next_multiple_of(4096) } else { 16_384 };
        Array::from_iter([
            ("name", Value::from(&buffer.name)),
            ("type", kind.into()),
            ("flags", (buffer.flags.bits() | kind).into()),
            ("level", level.into()),
            ("chunk_size", buffer.chunk_size.into()),
            ("buffer_size", (used + 1).next_multiple_of(step).into()),
            ("buffer_used", used.into()),
        ])
    });
    if full_status { statuses.map(Value::from).collect() } else { statuses.next_back().unwrap_or_default() }
}

#[php_function]
fn flush(vm: &mut Vm) -> Result<()> {
    vm.flush_output()
}

#[php_function]
fn ob_implicit_flush(vm: &mut Vm, #[default(true)] enable: bool) {
    vm.output.flushes_at_once = enable;
}

php_exports! {
    functions: ob_implicit_flush, ob_start, ob_flush, ob_clean, ob_end_flush, ob_end_clean, ob_get_flush, ob_get_clean, ob_get_contents,
        ob_get_level, ob_get_length, ob_list_handlers, ob_get_status, flush;
    constants: PHP_OUTPUT_HANDLER_START = OutputFlags::START.bits(), PHP_OUTPUT_HANDLER_WRITE = 0,
        PHP_OUTPUT_HANDLER_FLUSH = OutputFlags::FLUSH.bits(), PHP_OUTPUT_HANDLER_CLEAN = OutputFlags::CLEAN.bits(),
        PHP_OUTPUT_HANDLER_FINAL = OutputFlags::FINAL.bits(), PHP_OUTPUT_HANDLER_CONT = 0,
        PHP_OUTPUT_HANDLER_END = OutputFlags::FINAL.bits(), PHP_OUTPUT_HANDLER_CLEANABLE = OutputFlags::CLEANABLE.bits(),
        PHP_OUTPUT_HANDLER_FLUSHABLE = OutputFlags::FLUSHABLE.bits(),
        PHP_OUTPUT_HANDLER_REMOVABLE = OutputFlags::REMOVABLE.bits(), PHP_OUTPUT_HANDLER_STDFLAGS,
        PHP_OUTPUT_HANDLER_STARTED = OutputFlags::STARTED.bits(), PHP_OUTPUT_HANDLER_DISABLED = OutputFlags::DISABLED.bits(),
        PHP_OUTPUT_HANDLER_PROCESSED = OutputFlags::PROCESSED.bits();
}
