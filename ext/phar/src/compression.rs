//! The two ways in which entries and whole archives are compressed.

use std::io::Read;

use hathi_ext_zlib::{Engine, Flush, Settings, ZLIB_ENCODING_GZIP, ZLIB_ENCODING_RAW};
use hathi_vm::prelude::*;

/// The numbers are the constants of `Phar`, and the flags in a manifest.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Compression {
    #[default]
    None = 0,
    Gzip = 0x1000,
    Bzip2 = 0x2000,
}

impl Compression {
    pub fn from_number(number: i64) -> Option<Self> {
        [Self::None, Self::Gzip, Self::Bzip2].into_iter().find(|&known| known as i64 == number)
    }

    pub fn of_file(bytes: &[u8]) -> Self {
        match bytes {
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [b'B', b'Z', b'h', ..] => Self::Bzip2,
            _ => Self::None,
        }
    }

    pub fn pack_entry(self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        self.pack(bytes, ZLIB_ENCODING_RAW)
    }

    pub fn pack_file(self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        self.pack(bytes, ZLIB_ENCODING_GZIP)
    }

    fn pack(self, bytes: Vec<u8>, window: i64) -> Option<Vec<u8>> {
        match self {
            Self::None => Some(bytes),
            Self::Gzip => {
                Engine::compressor(Settings::new(window, -1), b"")?.run(&bytes, Flush::FINISH, usize::MAX).ok()
            }
            Self::Bzip2 => drain(bzip2::read::BzEncoder::new(&bytes[..], bzip2::Compression::best()), usize::MAX),
        }
    }

    pub fn unpack_entry(self, bytes: &[u8], size: usize) -> Option<Vec<u8>> {
        match self {
            Self::None => Some(bytes.into()),
            Self::Gzip => Engine::decompressor(ZLIB_ENCODING_RAW, b"")?.run(bytes, Flush::FINISH, size).ok(),
            Self::Bzip2 => drain(bzip2::read::MultiBzDecoder::new(bytes), size),
        }
    }

    pub fn unpack_file(self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        match self {
            Self::None => Some(bytes),
            Self::Gzip => hathi_ext_files::gunzip(&bytes),
            Self::Bzip2 => self.unpack_entry(&bytes, usize::MAX),
        }
    }
}

/// All that `reader` gives, unless that is more than `limit` or than `memory_limit` allows.
fn drain(reader: impl Read, limit: usize) -> Option<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), limit.min(hathi_heap::memory::headroom()));
    reader
        .take((limit as u64).saturating_add(1))
        .read_to_end(&mut bytes)
        .ok()
        .filter(|&count| count <= limit)
        .map(|_| bytes)
}
