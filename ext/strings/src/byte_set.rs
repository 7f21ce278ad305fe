//! Sets of bytes, as the functions that take a list of characters need them.

use hathi_ops::{AnyOf, ByteTest, first_where};
use hathi_vm::prelude::*;

pub struct ByteSet([bool; 256]);

impl ByteSet {
    #[inline(always)]
    pub const fn of(bytes: &[u8]) -> Self {
        let mut set = Self([false; 256]);
        let mut index = 0;
        while index < bytes.len() {
            set.insert(bytes[index]);
            index += 1;
        }
        set
    }

    /// Reads a list in which `a..z` is a range, and warns of ranges that are malformed.
    #[inline(always)]
    pub fn with_ranges(vm: &mut Vm, list: &[u8]) -> Result<Self> {
        let mut set = Self::of(&[]);
        let mut index = 0;
        while index < list.len() {
            match list[index..] {
                [first, b'.', b'.', last, ..] if first <= last => {
                    (first..=last).for_each(|byte| set.insert(byte));
                    index += 3;
                }
                [b'.', b'.', ..] => vm.warning(match list.get(index + 2) {
                    _ if index == 0 => "Invalid '..'-range, no character to the left of '..'",
                    None => "Invalid '..'-range, no character to the right of '..'",
                    Some(&last) if list[index - 1] > last => "Invalid '..'-range, '..'-range needs to be incrementing",
                    Some(_) => "Invalid '..'-range",
                })?,
                _ => set.insert(list[index]),
            }
            index += 1;
        }
        Ok(set)
    }

    #[inline]
    pub const fn insert(&mut self, byte: u8) {
        self.0[byte as usize] = true;
    }

    /// How many bytes at the start are in the set, or are not.
    #[inline(always)]
    pub fn run(&self, bytes: &[u8], is_in: bool) -> usize {
        let all_fit = |word: &&[u8; 8]| word.iter().fold(true, |all, &byte| all & (self.contains(byte) == is_in));
        let whole = 8 * bytes.as_chunks().0.iter().take_while(all_fit).count();
        whole + bytes[whole..].iter().take_while(|&&byte| self.contains(byte) == is_in).count()
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

/// Where the first byte is that a list has.
#[inline(always)]
pub(crate) fn first_listed(bytes: &[u8], list: &[u8]) -> Option<usize> {
    match *list {
        [_] => crate::find(bytes, list),
        [first, second] if bytes.len() > 64 => memchr::memchr2(first, second, bytes),
        [first, second, third] if bytes.len() > 64 => memchr::memchr3(first, second, third, bytes),
        _ if let Some(few) = AnyOf::<4>::listed(list) => first_where(bytes, &few),
        _ => Some(ByteSet::of(list).run(bytes, false)).filter(|&at| at < bytes.len()),
    }
}

/// How many bytes at the start are in a list.
#[inline(always)]
pub(crate) fn listed_run(bytes: &[u8], list: &[u8]) -> usize {
    if let [only] = list {
        return bytes.iter().take_while(|&byte| byte == only).count();
    }
    match AnyOf::<4>::listed(list) {
        Some(few) => bytes.iter().take_while(|&&byte| few.passes(byte)).count(),
        None => ByteSet::of(list).run(bytes, true),
    }
}

/// A list as a test with no table, if it is short and has no range.
#[inline(always)]
pub(crate) fn short_list(list: &[u8]) -> Option<AnyOf<4>> {
    AnyOf::listed(list).filter(|_| !list.windows(2).any(|pair| pair == b".."))
}
