//! A large object as a stream, through the server's functions for them. It lasts as long as its transaction.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use hathi_ext_pdo::Outcome;
use hathi_streams::{Device, Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use crate::connection::PgConnection;
use crate::messages::Argument;

const MAY_WRITE: i32 = 0x20000;
const MAY_READ: i32 = 0x40000;
const LARGEST_PIECE: usize = 1 << 20;

struct LargeObject {
    connection: Rc<PgConnection>,
    descriptor: i64,
}

pub(crate) fn open(vm: &mut Vm, connection: &Rc<PgConnection>, oid: i64, mode: &[u8]) -> Outcome<Resource> {
    let is_writable = mode.iter().any(|letter| b"w+".contains(letter));
    let sql = format!("SELECT lo_open({oid}, {})", if is_writable { MAY_READ | MAY_WRITE } else { MAY_READ });
    let descriptor = connection.talk(vm, |server| server.ask(&sql, &[]))?.as_int().unwrap_or(-1);
    let source = Source::Device(Box::new(LargeObject { connection: connection.clone(), descriptor }));
    let origin = Origin { wrapper: "", kind: "pdo_pgsql lob stream", mode: mode.into(), uri: Vec::new() };
    Ok(hathi_ext_files::new_stream(
        vm,
        Stream::new(source, if is_writable { Mode::READ_WRITE } else { Mode::READ }, origin),
    ))
}

impl LargeObject {
    fn call(&self, function: &str, rest: impl std::fmt::Display, arguments: &[Argument<'_>]) -> io::Result<Value> {
        let sql = format!("SELECT {function}({}, {rest})", self.descriptor);
        self.connection.server.borrow_mut().ask(&sql, arguments).map_err(|fault| io::Error::other(fault.message))
    }
}

impl Read for LargeObject {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.call("loread", buffer.len().min(LARGEST_PIECE), &[])?
            .into_str()
            .unwrap_or_default()
            .as_bytes()
            .read(buffer)
    }
}

impl Write for LargeObject {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(LARGEST_PIECE)];
        self.call("lowrite", "$1", &[Argument::Binary(piece)]).map(|_| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for LargeObject {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (offset, whence) = match target {
            SeekFrom::Start(offset) => (offset as i64, 0),
            SeekFrom::Current(offset) => (offset, 1),
            SeekFrom::End(offset) => (offset, 2),
        };
        Ok(self.call("lo_lseek64", format_args!("{offset}, {whence}"), &[])?.as_int().unwrap_or(0) as u64)
    }
}

impl Device for LargeObject {}
