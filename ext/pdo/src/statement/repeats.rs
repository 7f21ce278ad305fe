//! Sharing one copy of a short string between the rows of a result in which it recurs, as statuses and dates do.

use hathi_vm::prelude::*;

const LONGEST: usize = 64;
/// Smaller results are not worth a table.
const FIRST_STRINGS: usize = 256;
const TABLE: usize = 4096;
/// How many more new strings than repeated ones a column may have before it is left alone.
const PATIENCE: u32 = 2 * TABLE as u32;
/// How many new strings a repeated one makes up for.
const REWARD: u32 = 4;

#[derive(Default)]
pub(super) struct Repeats {
    strings: usize,
    /// By hash.
    recent: Vec<Option<Str>>,
    /// By column.
    misses: Vec<u32>,
}

impl Repeats {
    /// An equal string from earlier in the result, if one is at hand.
    #[inline]
    pub fn earlier(&mut self, column: usize, text: &Str) -> Option<Str> {
        self.strings += 1;
        let is_futile = self.misses.get(column).is_some_and(|&misses| misses >= PATIENCE);
        if is_futile || self.strings < FIRST_STRINGS || text.len() > LONGEST {
            None
        } else {
            self.look_up(column, text)
        }
    }

    fn look_up(&mut self, column: usize, text: &Str) -> Option<Str> {
        self.recent.resize(TABLE, None);
        self.misses.resize(self.misses.len().max(column + 1), 0);
        let (entry, misses) = (&mut self.recent[text.hash_code() as usize % TABLE], &mut self.misses[column]);
        if entry.as_ref() == Some(text) {
            *misses = misses.saturating_sub(REWARD);
            return entry.clone();
        }
        (*entry, *misses) = (Some(text.clone()), *misses + 1);
        None
    }
}
