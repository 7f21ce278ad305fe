//! The Mersenne Twister, MT19937.

pub const WORDS: usize = 624;
const SHIFT: usize = 397;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Standard,
    /// Before 7.1 PHP took the twist's low bit from the wrong word.
    Legacy,
}

#[derive(Clone)]
pub struct Twister {
    pub state: [u32; WORDS],
    pub next: usize,
    pub variant: Variant,
}

impl Twister {
    pub fn new(seed: u32, variant: Variant) -> Self {
        let mut state = [seed; WORDS];
        for index in 1..WORDS {
            let previous = state[index - 1];
            state[index] = (previous ^ previous >> 30).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        let mut twister = Self { state, next: WORDS, variant };
        twister.twist();
        twister
    }

    fn twist(&mut self) {
        for index in 0..WORDS {
            let (word, following) = (self.state[index], self.state[(index + 1) % WORDS]);
            let odd = if self.variant == Variant::Legacy { word & 1 } else { following & 1 };
            let mixed = (word & 0x8000_0000) | (following & 0x7fff_ffff);
            self.state[index] = self.state[(index + SHIFT) % WORDS] ^ (mixed >> 1) ^ (odd * 0x9908_b0df);
        }
        self.next = 0;
    }

    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.next >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// A uniform integer from `min` to `max`.
    #[inline]
    pub fn range(&mut self, min: i64, max: i64) -> i64 {
        let span = max.abs_diff(min);
        let offset = if span <= u32::MAX.into() {
            uniform(span, u32::MAX.into(), || self.next_u32().into())
        } else {
            uniform(span, u64::MAX, || u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32)
        };
        min.wrapping_add_unsigned(offset)
    }
}

/// A number from 0 to `span`, from draws between 0 and `largest`.
#[inline]
pub fn uniform(span: u64, largest: u64, mut draw: impl FnMut() -> u64) -> u64 {
    loop {
        if let Some(number) = unbiased(draw(), span, largest) {
            return number;
        }
    }
}

/// A draw between 0 and `largest` as a number from 0 to `span`, unless using it would favour the low ones.
#[inline]
pub fn unbiased(drawn: u64, span: u64, largest: u64) -> Option<u64> {
    if span & span.wrapping_add(1) == 0 {
        return Some(drawn & span);
    }
    // Nearly every draw is far enough from the top to spare a division.
    (drawn < largest - span || drawn < largest - largest % (span + 1)).then(|| drawn % (span + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_published_sequence() {
        let mut twister = Twister::new(5489, Variant::Standard);
        assert_eq!(std::iter::repeat_with(|| twister.next_u32()).nth(9999), Some(4_123_659_995));
    }
}
