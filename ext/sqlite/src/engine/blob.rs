//! A blob as a stream.

use std::ffi::c_int;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ptr::null_mut;
use std::rc::Rc;

use hathi_ext_pdo::Outcome;
use hathi_streams::{Device, Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;
use libsqlite3_sys as ffi;

use super::database::Part;
use super::{Database, Flavour, c_string};

struct Blob {
    database: Rc<Database>,
    blob: *mut ffi::sqlite3_blob,
    is_writable: bool,
    position: usize,
}

impl Database {
    /// `names` are those of the database, the table and the column.
    pub fn open_blob(self: &Rc<Self>, vm: &mut Vm, names: [&[u8]; 3], row: i64, flags: i64) -> Outcome<Resource> {
        let (mut blob, is_writable) = (null_mut(), flags & i64::from(ffi::SQLITE_OPEN_READWRITE) != 0);
        let [schema, table, column] = names.map(c_string);
        // SAFETY: the handle is open or null.
        let code = self.enter(vm, || unsafe {
            ffi::sqlite3_blob_open(
                self.handle(),
                schema.as_ptr(),
                table.as_ptr(),
                column.as_ptr(),
                row,
                is_writable.into(),
                &mut blob,
            )
        });
        self.adopt(Part::Blob(blob));
        let source = Source::Device(Box::new(Blob { database: self.clone(), blob, is_writable, position: 0 }));
        self.check(code?)?;
        let kind = if self.flavour == Flavour::Pdo { "PDOSQLite" } else { "SQLite3" };
        let origin = Origin { wrapper: "", kind, mode: if is_writable { "r+b" } else { "rb" }.into(), uri: Vec::new() };
        Ok(hathi_ext_files::new_stream(vm, Stream::new(source, Mode::READ_WRITE, origin)))
    }
}

impl Blob {
    fn handle(&self) -> *mut ffi::sqlite3_blob {
        if self.database.is_open() { self.blob } else { null_mut() }
    }

    fn len(&self) -> usize {
        // SAFETY: the blob is open or null.
        unsafe { ffi::sqlite3_blob_bytes(self.handle()) as usize }
    }

    fn moved(&mut self, code: c_int, length: usize) -> io::Result<usize> {
        if code != ffi::SQLITE_OK {
            return Err(io::Error::other(self.database.error_message().to_string()));
        }
        self.position += length;
        Ok(length)
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.len().saturating_sub(self.position));
        // SAFETY: the blob is open or null, and the buffer has this much room.
        let code = unsafe {
            ffi::sqlite3_blob_read(self.handle(), buffer.as_mut_ptr().cast(), length as c_int, self.position as c_int)
        };
        self.moved(code, length)
    }
}

impl Write for Blob {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_writable {
            return Err(io::Error::other("Can't write to blob stream: is open as read only"));
        }
        if self.position + bytes.len() > self.len() {
            return Err(io::Error::other("It is not possible to increase the size of a BLOB"));
        }
        // SAFETY: the blob is open or null, and is at least this long.
        let code = unsafe {
            ffi::sqlite3_blob_write(self.handle(), bytes.as_ptr().cast(), bytes.len() as c_int, self.position as c_int)
        };
        self.moved(code, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Blob {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position as usize),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset as isize),
            SeekFrom::End(offset) => self.len().checked_add_signed(offset as isize),
        };
        self.position = position.filter(|&position| position <= self.len()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position as u64)
    }
}

impl Device for Blob {
    fn is_exhausted(&self) -> bool {
        self.position >= self.len()
    }

    fn status(&self) -> Option<[i64; 13]> {
        const SIZE: usize = 7;
        Some(std::array::from_fn(|field| if field == SIZE { self.len() as i64 } else { 0 }))
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        self.database.release(Part::Blob(self.blob));
    }
}
