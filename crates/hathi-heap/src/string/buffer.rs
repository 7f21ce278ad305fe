//! Building a string piece by piece.

use std::ops::{Deref, DerefMut};
use std::{fmt, io};

use super::short::short_decimal;
use super::{BYTES, Str, check_room};
use crate::{OutOfMemory, alloc};

/// A growing string in the heap.
///
/// Appending cannot fail: passing `memory_limit` is noticed at the next safepoint. Where the program
/// chooses the size, ask first with [`StrBuf::try_with_capacity`] or [`StrBuf::reserve`].
#[derive(Default)]
pub struct StrBuf {
    /// Unshared unless the capacity is zero. Its own length is brought up to date only when needed.
    string: Str,
    len: usize,
    capacity: usize,
}

impl StrBuf {
    #[inline]
    pub fn new() -> StrBuf {
        StrBuf::default()
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> StrBuf {
        // Blocks come in whole words.
        let capacity = if capacity < Str::MAX_LEN / 2 { capacity.next_multiple_of(8) } else { capacity };
        StrBuf { len: 0, capacity, string: Str::with_room(capacity) }
    }

    #[inline(always)]
    pub fn try_with_capacity(capacity: usize) -> Result<StrBuf, OutOfMemory> {
        check_room(capacity, capacity)?;
        Ok(StrBuf::with_capacity(capacity))
    }

    /// Makes room for `more` bytes, if `memory_limit` allows.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        if more > self.capacity - self.len {
            check_room(self.len.saturating_add(more), more)?;
            self.grow(more);
        }
        Ok(())
    }

    /// Nothing out of line is given the buffer's address, so that a local one lives in registers.
    #[inline(always)]
    fn grow(&mut self, more: usize) {
        #[cold]
        fn grown(mut string: Str, len: usize, more: usize) -> (Str, usize) {
            if string.is_interned() {
                string = Str::with_room(more.max(48));
            } else {
                string.set_len(len);
                string.grow(len.saturating_add(more));
            }
            let capacity = string.capacity();
            (string, capacity)
        }
        let (string, capacity) = grown(std::mem::take(&mut self.string), self.len, more);
        std::mem::forget(std::mem::replace(&mut self.string, string));
        self.capacity = capacity;
    }

    /// Lengthens the string by `more` bytes, which the caller fills in at the returned address.
    #[inline(always)]
    fn advance(&mut self, more: usize) -> *mut u8 {
        if more > self.capacity - self.len {
            self.grow(more);
        }
        self.len += more;
        self.string.0.at(BYTES + self.len - more)
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        // SAFETY: `advance` made the room.
        unsafe { self.advance(1).write(byte) };
    }

    #[inline(always)]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        // SAFETY: `advance` made the room.
        unsafe { super::copy::copy_bytes(bytes, self.advance(bytes.len())) };
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub fn push_int(&mut self, int: i64) {
        match short_decimal(int) {
            Some((digits, len)) if self.capacity - self.len >= digits.len() => self.push_first(digits, len),
            _ => self.push_str(itoa::Buffer::new().format(int)),
        }
    }

    /// Appends the first `len` bytes, by one move of them all.
    #[inline(always)]
    pub fn push_first<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        // SAFETY: `advance` made the room.
        unsafe { self.advance(N).cast::<[u8; N]>().write(bytes) };
        self.len -= N - len.min(N);
    }

    #[inline]
    pub fn push_repeated(&mut self, bytes: &[u8], times: usize) {
        let total = bytes.len().saturating_mul(times);
        if total != 0 {
            // SAFETY: `advance` made the room.
            unsafe { super::copy::repeat_bytes(bytes, self.advance(total), total) };
        }
    }

    #[inline]
    pub fn resize(&mut self, len: usize, byte: u8) {
        self.truncate(len);
        self.push_repeated(&[byte], len - self.len);
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The finished string. It stays where it was built, unless most of that block is unused.
    #[inline(always)]
    pub fn finish(self) -> Str {
        #[inline(never)]
        fn fitted(mut string: Str) -> Str {
            if string.len() <= 1 {
                return Str::new(&string);
            }
            // SAFETY: the string is unshared, and its only pointer is replaced.
            string.0 = unsafe { alloc::resize(string.0, BYTES + string.len(), BYTES + string.len()) };
            string
        }
        if self.len == 0 {
            return Str::empty();
        }
        self.string.set_len(self.len);
        if self.len == 1 || self.capacity > 2 * self.len + 16 { fitted(self.string) } else { self.string }
    }
}

impl Deref for StrBuf {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the first `len` bytes are initialised.
        unsafe { std::slice::from_raw_parts(self.string.0.at(BYTES), self.len) }
    }
}

impl DerefMut for StrBuf {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the first `len` bytes are initialised, and nothing else holds the string.
        unsafe { std::slice::from_raw_parts_mut(self.string.0.at(BYTES), self.len) }
    }
}

impl From<StrBuf> for Str {
    #[inline]
    fn from(buffer: StrBuf) -> Str {
        buffer.finish()
    }
}

impl Extend<u8> for StrBuf {
    #[inline]
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }
}

impl FromIterator<u8> for Str {
    #[inline]
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Str {
        let bytes = bytes.into_iter();
        let mut buffer = StrBuf::with_capacity(bytes.size_hint().0);
        buffer.extend(bytes);
        buffer.finish()
    }
}

impl fmt::Write for StrBuf {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

impl io::Write for StrBuf {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl crate::Trace for StrBuf {
    fn trace(&self, tracer: &mut crate::Tracer<'_>) {
        self.string.trace(tracer);
    }
}
