//! Controlling the cycle collector.

use hathi_heap::collector::{self, Scope};
use hathi_heap::memory;
use hathi_vm::prelude::*;

/// Turns the collector's threshold, which is in bytes, into PHP's unit.
const BYTES_PER_ROOT: usize = 200;

#[php_function]
fn gc_collect_cycles(vm: &mut Vm) -> Result<usize> {
    vm.collect_cycles(Scope::Full)
}

#[php_function(pure)]
fn gc_enabled() -> bool {
    collector::is_enabled()
}

#[php_function]
fn gc_enable(vm: &mut Vm) -> Result<()> {
    vm.set_ini(b"zend.enable_gc", Some("1".into())).map(drop)
}

#[php_function]
fn gc_disable(vm: &mut Vm) -> Result<()> {
    vm.set_ini(b"zend.enable_gc", Some("0".into())).map(drop)
}

#[php_function(pure)]
fn gc_mem_caches() -> usize {
    memory::trim()
}

/// The collector has no buffer of roots, so the figures about that are zero, and `threshold` is an estimate.
#[php_function(pure)]
fn gc_status(vm: &mut Vm) -> Array {
    let statistics = collector::statistics();
    Array::from_iter([
        ("running", vm.collecting.is_running.into()),
        ("protected", Value::FALSE),
        ("full", Value::FALSE),
        ("runs", statistics.runs.into()),
        ("collected", statistics.freed.into()),
        ("threshold", (collector::threshold() / BYTES_PER_ROOT).into()),
        ("buffer_size", 0.into()),
        ("roots", 0.into()),
        ("application_time", vm.collecting.since.elapsed().as_secs_f64().into()),
        ("collector_time", statistics.time.as_secs_f64().into()),
        ("destructor_time", vm.collecting.destructor_time.as_secs_f64().into()),
        ("free_time", statistics.free_time.as_secs_f64().into()),
    ])
}

php_exports! {
    functions: gc_collect_cycles, gc_enabled, gc_enable, gc_disable, gc_mem_caches, gc_status;
}
