//! Searching bytes with a test that the compiler can apply to many at once.

const BLOCK: usize = 16;

/// The length of the leading blocks in which no byte passes.
#[inline(always)]
fn clear_blocks<const N: usize>(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    let is_clear = |block: &&[u8; N]| !block.iter().fold(false, |found, &byte| found | test(byte));
    N * bytes.as_chunks().0.iter().take_while(is_clear).count()
}

/// The first byte that passes `test`, which should be made of comparisons and no branches.
#[inline(always)]
pub fn first_where(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
    let mut start = clear_blocks::<BLOCK>(&bytes[..bytes.len().min(4 * BLOCK)], &test);
    if start == 4 * BLOCK {
        start += clear_blocks::<{ 4 * BLOCK }>(&bytes[start..], &test);
        start += clear_blocks::<BLOCK>(&bytes[start..], &test);
    }
    bytes[start..].iter().position(|&byte| test(byte)).map(|at| start + at)
}
