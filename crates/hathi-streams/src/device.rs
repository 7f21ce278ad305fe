//! Sources that other crates define.

use std::any::Any;
use std::io::{self, ErrorKind, Read, Seek, Write};

/// Bytes with behaviour of their own, such as an entry of an archive. A device runs no PHP code.
pub trait Device: Read + Write + Seek + Any {
    /// Whether the end is known to be reached, before a read has come back empty.
    fn is_exhausted(&self) -> bool {
        false
    }

    fn set_len(&mut self, _length: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// The fields of `stat`, in its order.
    fn status(&self) -> Option<[i64; 13]> {
        None
    }
}

/// Bytes that can only be read. Writes are ignored.
pub struct Fixed(pub io::Cursor<Vec<u8>>);

impl Read for Fixed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Fixed {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Ok(0)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Fixed {
    fn seek(&mut self, target: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(target)
    }
}

impl Device for Fixed {}
