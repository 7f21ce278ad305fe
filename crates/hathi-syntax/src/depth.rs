//! Native stack for recursion over the tree.

/// Levels that run on the caller's stack. Ordinary programs nest less deeply.
const FIRST_LEVELS: u32 = 40;
const SEGMENT_LEVELS: u32 = 256;
const SEGMENT_BYTES: usize = 8 << 20;

/// Runs `level`, which is `depth` levels deep in a recursion, on a new stack segment at fixed depths.
///
/// Counting levels, unlike measuring the thread's stack, also works on a fiber's stack.
#[inline(always)]
pub fn descend<T>(depth: u32, level: impl FnOnce() -> T) -> T {
    if depth % SEGMENT_LEVELS == FIRST_LEVELS { on_new_segment(level) } else { level() }
}

#[cold]
#[inline(never)]
fn on_new_segment<T>(level: impl FnOnce() -> T) -> T {
    stacker::grow(SEGMENT_BYTES, level)
}
