//! Where a stream's bytes are.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};

use crate::{Device, Socket};

pub enum Source {
    /// A file, a pipe or a terminal.
    File(File),
    Memory(Cursor<Vec<u8>>),
    Socket(Socket),
    Device(Box<dyn Device>),
    /// The program's output. Its owner passes writes on to the output buffers.
    Output,
    /// Its owner does the work. A read that lacks bytes fails with [`NEEDS_INPUT`](crate::NEEDS_INPUT),
    /// and can be repeated after [`Stream::supply`](crate::Stream::supply).
    Delegated,
}

impl Source {
    pub fn memory(contents: Vec<u8>) -> Self {
        Self::Memory(Cursor::new(contents))
    }

    pub(crate) fn set_len(&mut self, length: u64) -> io::Result<()> {
        match self {
            Self::File(file) => file.set_len(length),
            Self::Memory(cursor) => {
                reserve(cursor.get_mut(), length)?;
                cursor.get_mut().resize(length as usize, 0);
                cursor.set_position(cursor.position().min(length));
                Ok(())
            }
            Self::Device(device) => device.set_len(length),
            _ => Err(ErrorKind::Unsupported.into()),
        }
    }
}

/// Makes room for `length` bytes in all, failing where growing the vector would abort.
fn reserve(contents: &mut Vec<u8>, length: u64) -> io::Result<()> {
    Ok(contents.try_reserve((length as usize).saturating_sub(contents.len()))?)
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Socket(socket) => socket.read(buffer),
            Self::Device(device) => device.read(buffer),
            Self::Memory(cursor) => cursor.read(buffer),
            Self::Output | Self::Delegated => Ok(0),
        }
    }

    fn read_to_end(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read_to_end(buffer),
            Self::Socket(socket) => socket.read_to_end(buffer),
            Self::Device(device) => device.read_to_end(buffer),
            Self::Memory(cursor) => cursor.read_to_end(buffer),
            Self::Output | Self::Delegated => Ok(0),
        }
    }
}

impl Write for Source {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Socket(socket) => socket.write(bytes),
            Self::Device(device) => device.write(bytes),
            Self::Memory(cursor) => {
                let end = cursor.position().saturating_add(bytes.len() as u64);
                reserve(cursor.get_mut(), end)?;
                cursor.write(bytes)
            }
            Self::Output | Self::Delegated => Err(ErrorKind::Unsupported.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Self::Device(device) = self { device.flush() } else { Ok(()) }
    }
}

impl Seek for Source {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) => file.seek(target),
            Self::Memory(cursor) => cursor.seek(target),
            Self::Device(device) => device.seek(target),
            Self::Socket(_) | Self::Output | Self::Delegated => Err(ErrorKind::NotSeekable.into()),
        }
    }
}
