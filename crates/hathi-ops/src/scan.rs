//! Searching bytes with a test that the compiler can apply to many at once.

const BLOCK: usize = 16;

/// The first byte that passes `test`, which should be made of comparisons and no branches.
#[inline(always)]
pub fn first_where(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
    let is_clear = |block: &&[u8; BLOCK]| !block.iter().fold(false, |found, &byte| found | test(byte));
    let start = BLOCK * bytes.as_chunks().0.iter().take_while(is_clear).count();
    bytes[start..].iter().position(|&byte| test(byte)).map(|at| start + at)
}
