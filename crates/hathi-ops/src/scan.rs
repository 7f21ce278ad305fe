//! Searching bytes, sixteen at a time.

use wide::u8x16;

const BLOCK: usize = 16;

/// Which bytes are looked for: [`Ranges`], [`AnyOf`] or, more slowly, any predicate.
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

/// A few bytes that are known only at run time.
#[derive(Clone, Copy)]
pub struct AnyOf<const N: usize>(pub [u8; N]);

impl<const N: usize> AnyOf<N> {
    /// The test for these bytes, if there are from one to `N`.
    #[inline(always)]
    pub fn listed(bytes: &[u8]) -> Option<Self> {
        (1..=N).contains(&bytes.len()).then(|| Self(std::array::from_fn(|index| bytes[index.min(bytes.len() - 1)])))
    }
}

impl<const N: usize> ByteTest for AnyOf<N> {
    #[inline(always)]
    fn passes(&self, byte: u8) -> bool {
        self.0.iter().fold(false, |found, &listed| found | (listed == byte))
    }

    #[inline(always)]
    fn mask(&self, block: &[u8; BLOCK]) -> u32 {
        let mut found = u8x16::splat(0);
        for listed in self.0 {
            found |= u8x16::from_array(*block).simd_eq(u8x16::splat(listed));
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

/// Visits each place, overlapping ones too, of a needle that is not empty, until `visit` fails. It goes by the needle's
/// first, middle and last byte, with nothing to prepare, and so suits a short needle or a short haystack.
#[inline(always)]
pub fn matches_nearby<E>(
    haystack: &[u8],
    needle: &[u8],
    mut visit: impl FnMut(usize) -> Result<(), E>,
) -> Result<(), E> {
    let last = needle.len() - 1;
    let (starts, half) = (haystack.len().saturating_sub(last), last.div_ceil(2));
    let [firsts, middles, ends] = [0, half, last].map(|probe| &haystack[probe.min(haystack.len())..][..starts]);
    let [first, middle, end] = [needle[0], needle[half], needle[last]];
    let same = |bytes, start, wanted| u8x16::from_array(*block(bytes, start)).simd_eq(u8x16::splat(wanted));
    let mut next = 0;
    while next < starts {
        let mut bits = if starts < BLOCK {
            (0..starts).rev().fold(0, |bits, at| {
                bits << 1 | u32::from((firsts[at] == first) & (middles[at] == middle) & (ends[at] == end))
            })
        } else {
            // The last block overlaps the one before it.
            let start = next.min(starts - BLOCK);
            (same(firsts, start, first) & same(middles, start, middle) & same(ends, start, end)).to_bitmask()
                >> (next - start)
        };
        while bits != 0 {
            let at = next + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            if last < 3 || hathi_heap::same_bytes(&haystack[at..][..needle.len()], needle) {
                visit(at)?;
            }
        }
        next += BLOCK;
    }
    Ok(())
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
            assert_eq!(
                matches_nearby(&haystack, &needle, Err).err(),
                haystack.windows(needle.len()).position(|part| part == needle)
            );
            let mut found = Vec::new();
            let _ = each_where(&haystack, &Ranges([b"\xf0\0", b"bb"]), |at| {
                found.push(at);
                Ok::<(), ()>(())
            });
            assert!(found.into_iter().eq((0..haystack.len()).filter(|&at| haystack[at] != b'a')));
        }
    }
}
