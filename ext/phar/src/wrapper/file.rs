//! An entry that is open as a stream.

use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use hathi_streams::Device;
use hathi_vm::prelude::*;

use crate::archive::Shared;

pub struct OpenEntry {
    pub archive: Shared,
    pub name: Vec<u8>,
    pub contents: Cursor<Vec<u8>>,
    pub status: [i64; 13],
    pub is_writable: bool,
    pub is_modified: bool,
    /// Counts it among the entry's readers or writers.
    pub _count: Rc<()>,
}

impl Read for OpenEntry {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.contents.read(buffer)
    }
}

impl Write for OpenEntry {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_writable || hathi_heap::memory::check(self.contents.position() as usize + bytes.len()).is_err() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        self.is_modified = true;
        self.contents.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let Some(mut archive) = self.archive.try_borrow_mut().ok().filter(|_| std::mem::take(&mut self.is_modified))
        else {
            return Ok(());
        };
        let Some(entry) = archive.entries.get_mut(&self.name) else { return Ok(()) };
        entry.modified = crate::archive::now();
        entry.store(self.contents.get_ref().clone(), entry.compression).ok_or(ErrorKind::OutOfMemory)?;
        archive.save().map_err(io::Error::other)
    }
}

impl Seek for OpenEntry {
    /// There is no seeking past the end.
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let before = self.contents.position();
        match self.contents.seek(target)? {
            position if position <= self.contents.get_ref().len() as u64 => Ok(position),
            _ => self.contents.seek(SeekFrom::Start(before)).and(Err(ErrorKind::InvalidInput.into())),
        }
    }
}

impl Device for OpenEntry {
    fn is_exhausted(&self) -> bool {
        self.contents.position() >= self.contents.get_ref().len() as u64
    }

    fn status(&self) -> Option<[i64; 13]> {
        let mut status = self.status;
        status[super::SIZE] = self.contents.get_ref().len() as i64;
        Some(status)
    }
}

impl Drop for OpenEntry {
    fn drop(&mut self) {
        // `fclose` reports a failure; a stream that is only freed has nobody to tell.
        self.flush().ok();
    }
}
