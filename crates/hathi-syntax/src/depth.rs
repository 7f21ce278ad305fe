//! Native stack for recursion over the tree.

/// Levels that run on the caller's stack. Ordinary programs nest less deeply.
const FIRST_LEVELS: u32 = 40;
const SEGMENT_BYTES: usize = 8 << 20;
/// More than any one level takes.
const RESERVE_BYTES: usize = 256 << 10;

/// Runs `level`, which is `depth` levels deep in a recursion, on a new stack segment if it needs one.
///
/// The caller's stack may be a fiber's, which cannot be measured. So the first segment starts at a fixed depth.
#[inline(always)]
pub fn descend<T>(depth: u32, level: impl FnOnce() -> T) -> T {
    if depth < FIRST_LEVELS { level() } else { on_segment(depth, level) }
}

#[cold]
#[inline(never)]
fn on_segment<T>(depth: u32, level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(if depth == FIRST_LEVELS { usize::MAX } else { RESERVE_BYTES }, SEGMENT_BYTES, level)
}
