//! Searching bytes, sixteen at a time.

use wide::u8x16;

const BLOCK: usize = 16;

/// Which bytes are looked for: [`Ranges`] or, more slowly, any predicate.
pub trait ByteTest {
    fn passes(&self, byte: u8) -> bool;

    /// A bit for each byte that passes.
    #[inline(always)]
    fn mask(&self, block: &[u8; BLOCK]) -> u32 {
        block.iter().rev().fold(0, |mask, &byte| mask << 1 | u32::from(self.passes(byte)))
    }
}

impl<F: Fn(u8) -> bool> ByteTest for F {
    #[inline(always)]
    fn passes(&self, byte: u8) -> bool {
        self(byte)
    }
}

/// The first and the last byte of each range, which may wrap around from 255 to 0.
#[derive(Clone, Copy)]
pub struct Ranges<const N: usize>(pub [&'static [u8; 2]; N]);

impl<const N: usize> ByteTest for Ranges<N> {
    #[inline(always)]
    fn passes(&self, byte: u8) -> bool {
        self.0
            .iter()
            .fold(false, |found, &&[first, last]| found | (byte.wrapping_sub(first) <= last.wrapping_sub(first)))
    }

    #[inline(always)]
    fn mask(&self, block: &[u8; BLOCK]) -> u32 {
        let mut found = u8x16::splat(0);
        for &[first, last] in self.0 {
            let above = u8x16::from_array(*block) - u8x16::splat(first);
            found |= above.simd_eq(above.min(u8x16::splat(last.wrapping_sub(first))));
        }
        found.to_bitmask()
    }
}

/// The offsets under `length`, which is at least a block's, whose bits `mask` sets. It is asked about whole blocks only.
#[inline(always)]
fn marked(length: usize, mask: impl Fn(usize) -> u32) -> impl Iterator<Item = usize> {
    let (mut base, mut next, mut bits) = (0, 0, 0_u32);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while bits == 0 {
                if next >= length {
                    return None;
                }
                // The last block overlaps the one before it.
                let start = next.min(length - BLOCK);
                (base, bits) = (next, mask(start) >> (next - start));
                next += BLOCK;
            }
            let at = base + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(at)
        },
    )
}

#[inline(always)]
fn block(bytes: &[u8], start: usize) -> &[u8; BLOCK] {
    bytes[start..].first_chunk().expect("only whole blocks are asked for")
}

/// Visits the offset of each byte that passes, until `visit` fails.
#[inline(always)]
pub fn each_where<E>(
    bytes: &[u8],
    test: &impl ByteTest,
    mut visit: impl FnMut(usize) -> Result<(), E>,
) -> Result<(), E> {
    match bytes.len() {
        ..BLOCK => (0..bytes.len()).filter(|&at| test.passes(bytes[at])).try_for_each(&mut visit),
        length => marked(
            length,
            #[inline(always)]
            |start| test.mask(block(bytes, start)),
        )
        .try_for_each(visit),
    }
}

#[inline(always)]
pub fn first_where(bytes: &[u8], test: &impl ByteTest) -> Option<usize> {
    each_where(bytes, test, Err).err()
}

/// Finds a needle that is not empty by its first, middle and last byte, with nothing to prepare.
#[inline]
pub fn find_nearby(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let last = needle.len() - 1;
    let (starts, probes) = (haystack.len().checked_sub(last)?, [0, last.div_ceil(2), last]);
    let is_whole = |&at: &usize| needle.len() <= probes.len() || haystack[at..].starts_with(needle);
    if starts < BLOCK {
        return (0..starts)
            .filter(|at| probes.iter().all(|&probe| haystack[at + probe] == needle[probe]))
            .find(is_whole);
    }
    let [first, middle, end] = probes.map(|probe| u8x16::splat(needle[probe]));
    let same = |start, wanted| u8x16::from_array(*block(haystack, start)).simd_eq(wanted);
    marked(starts, |start| {
        (same(start, first) & same(start + probes[1], middle) & same(start + last, end)).to_bitmask()
    })
    .find(is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_agree_with_single_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut text =
                |most| (0..random.usize(1..most)).map(|_| b"ab\0\xff"[random.usize(..4)]).collect::<Vec<u8>>();
            let (haystack, needle) = (text(90), text(6));
            assert_eq!(find_nearby(&haystack, &needle), haystack.windows(needle.len()).position(|part| part == needle));
            let mut found = Vec::new();
            let _ = each_where(&haystack, &Ranges([b"\xf0\0", b"bb"]), |at| {
                found.push(at);
                Ok::<(), ()>(())
            });
            assert!(found.into_iter().eq((0..haystack.len()).filter(|&at| haystack[at] != b'a')));
        }
    }
}
