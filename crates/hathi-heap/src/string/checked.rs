//! Building strings whose size the program chooses, so that `memory_limit` stops them in time.

use std::ops::Range;

use super::{Str, StrBuf};
use crate::OutOfMemory;

impl StrBuf {
    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        self.reserve(bytes.len()).map(|()| self.extend_from_slice(bytes))
    }

    /// Appends `count` copies of `byte`.
    #[inline]
    pub fn pad(&mut self, byte: u8, count: usize) -> Result<(), OutOfMemory> {
        self.reserve(count).map(|()| self.push_repeated(&[byte], count))
    }
}

impl Str {
    /// A part of the string, which is shared if it is all of it.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Str {
        if range.len() == self.len() { self.clone() } else { Str::new(&self[range]) }
    }
}
