//! Sets of bytes, as the functions that take a list of characters need them.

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

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}
