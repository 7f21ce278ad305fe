//! The mode strings of `fopen`.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// A mode such as `rb` or `w+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    letter: u8,
    both_ways: bool,
}

impl Mode {
    pub const READ: Self = Self { letter: b'r', both_ways: false };

    pub const READ_WRITE: Self = Self { letter: b'r', both_ways: true };

    pub fn parse(text: &[u8]) -> Option<Self> {
        let letter = *text.first().filter(|letter| b"rwaxc".contains(letter))?;
        Some(Self { letter, both_ways: text.contains(&b'+') })
    }

    pub fn reads(self) -> bool {
        self.letter == b'r' || self.both_ways
    }

    pub fn writes(self) -> bool {
        self.letter != b'r' || self.both_ways
    }

    pub fn appends(self) -> bool {
        self.letter == b'a'
    }

    pub fn open(self, path: &Path) -> io::Result<File> {
        OpenOptions::new()
            .read(self.reads())
            .write(self.writes())
            .append(self.appends())
            .truncate(self.letter == b'w')
            .create(self.letter != b'r')
            .create_new(self.letter == b'x')
            .open(path)
    }
}
