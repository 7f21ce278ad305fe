//! Reporting how much memory is in use.

use hathi_heap::memory;
use hathi_vm::prelude::*;

/// PHP's real usage moves in steps of 2 MB, and tests for leaks count on small changes not showing.
fn in_chunks(bytes: usize) -> usize {
    bytes.next_multiple_of(2 << 20)
}

/// Not pure, so that compiled code allocates what it has kept off the heap.
#[php_function]
fn memory_get_usage(#[default(false)] real_usage: bool) -> usize {
    if real_usage { in_chunks(memory::footprint()) } else { memory::visible_usage() }
}

#[php_function(pure)]
fn memory_get_peak_usage(#[default(false)] real_usage: bool) -> usize {
    if real_usage { in_chunks(memory::peak().max(memory::footprint())) } else { memory::peak() }
}

#[php_function(pure)]
fn memory_reset_peak_usage() {
    memory::reset_peak();
}

php_exports! {
    functions: memory_get_usage, memory_get_peak_usage, memory_reset_peak_usage;
}
