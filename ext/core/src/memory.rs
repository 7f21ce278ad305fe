//! Reporting how much memory is in use.

use hathi_heap::memory;
use hathi_vm::prelude::*;

/// Not pure, so that compiled code allocates what it has kept off the heap.
#[php_function]
fn memory_get_usage(#[default(false)] real_usage: bool) -> usize {
    if real_usage { memory::footprint() } else { memory::visible_usage() }
}

#[php_function(pure)]
fn memory_get_peak_usage(#[default(false)] real_usage: bool) -> usize {
    if real_usage { memory::peak().max(memory::footprint()) } else { memory::peak() }
}

#[php_function(pure)]
fn memory_reset_peak_usage() {
    memory::reset_peak();
}

php_exports! {
    functions: memory_get_usage, memory_get_peak_usage, memory_reset_peak_usage;
}
