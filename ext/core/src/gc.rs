//! Controlling the cycle collector.

use hathi_heap::{collector, memory};
use hathi_vm::prelude::*;

/// Turns the collector's threshold, which is in bytes, into PHP's unit.
const BYTES_PER_ROOT: usize = 40;

#[php_function]
fn gc_collect_cycles(vm: &mut Vm) -> Result<usize> {
    vm.collect_cycles()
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
        ("running", vm.is_collecting().into()),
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

/// The sizes of the heap and of its generations, and what the collector has done. It walks the heap.
#[php_function(pure, name = "Hathi\\stats")]
fn stats() -> Array {
    let (statistics, census) = (collector::statistics(), collector::census());
    let bounds = collector::PAUSE_BOUNDS.into_iter().map(|bound| bound as i64).chain([i64::MAX]);
    Array::from_iter([
        ("heap_bytes", Value::from(memory::usage() - memory::block_usage())),
        ("stack_bytes", memory::block_usage().into()),
        ("mapped_bytes", memory::footprint().into()),
        ("generations", Array::from_iter([("young", census.young), ("aged", census.aged), ("old", census.old)]).into()),
        ("collections", statistics.runs.into()),
        ("collected", statistics.freed.into()),
        ("longest_pause_us", (statistics.longest_pause.as_micros() as usize).into()),
        ("pauses_up_to_us", bounds.zip(statistics.pauses).collect::<Array>().into()),
    ])
}

php_exports! {
    functions: stats, gc_collect_cycles, gc_enabled, gc_enable, gc_disable, gc_mem_caches, gc_status;
}
