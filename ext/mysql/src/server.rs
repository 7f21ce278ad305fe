//! A session with a server: sending a command, and reading its results.

use std::io;

use hathi_ext_pdo::Fault;
use hathi_vm::prelude::*;

use crate::packets::{self, Body, ERROR, Packets};
use crate::results::{Column, Results};

pub(crate) mod command {
    pub const QUIT: u8 = 1;
    pub const QUERY: u8 = 3;
    pub const STATISTICS: u8 = 9;
    pub const PREPARE: u8 = 22;
    pub const EXECUTE: u8 = 23;
    pub const CLOSE_STATEMENT: u8 = 25;
}

pub(crate) mod status {
    pub const IN_TRANSACTION: u16 = 1;
    pub const MORE_RESULTS: u16 = 8;
    pub const NO_BACKSLASH_ESCAPES: u16 = 512;
}

/// What the server has yet to send for the last command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pending {
    Nothing,
    Rows,
    Results,
}

pub(crate) struct Server {
    /// `None` once the connection is lost. It is never made again.
    packets: Option<Packets>,
    pub version: Str,
    pub route: String,
    pub status: u16,
    pub last_insert_id: u64,
    pub warnings: u16,
    pub pending: Pending,
    /// The number of the last command, and whether a statement still means to read its results.
    pub commands: u64,
    pub is_awaited: bool,
    /// Prepared statements to let go of before the next command.
    pub unused_statements: Vec<u32>,
}

pub(crate) fn gone(_: io::Error) -> Fault {
    Fault::new("HY000", 2006, "MySQL server has gone away")
}

const STILL_READING: &str = "Cannot execute queries while other unbuffered queries are active.  Consider using \
    PDOStatement::fetchAll().  Alternatively, if your code is only ever going to run against mysql, you may enable query \
    buffering by setting the PDO::MYSQL_ATTR_USE_BUFFERED_QUERY attribute.";

impl Server {
    pub fn new(packets: Packets, accepted: &[u8], version: Str, route: String) -> Server {
        let (status, last_insert_id, warnings, commands, is_awaited, unused_statements) = Default::default();
        let pending = Pending::Nothing;
        let mut server = Server {
            packets: Some(packets),
            version,
            route,
            status,
            last_insert_id,
            warnings,
            pending,
            commands,
            is_awaited,
            unused_statements,
        };
        server.note_success(accepted);
        server
    }

    #[inline]
    fn with_packets<T>(&mut self, work: impl FnOnce(&mut Packets) -> io::Result<T>) -> Result<T, Fault> {
        self.packets.as_mut().map_or(Err(io::ErrorKind::NotConnected.into()), work).map_err(|error| {
            (self.packets, self.pending) = (None, Pending::Nothing);
            gone(error)
        })
    }

    fn send(&mut self, body: &[u8]) -> Result<(), Fault> {
        self.with_packets(|packets| {
            packets.sequence = 0;
            packets.send(body)
        })
    }

    pub fn disconnect(&mut self) {
        // The server may be gone already.
        let _ = self.send(&[command::QUIT]);
        self.packets = None;
    }

    pub fn receive(&mut self) -> Result<Vec<u8>, Fault> {
        let packet = self.with_packets(Packets::receive)?;
        packets::check(&packet).inspect_err(|_| self.pending = Pending::Nothing).map(|()| packet)
    }

    fn set_status(&mut self, status: u64, warnings: u64) {
        (self.status, self.warnings) = (status as u16, warnings as u16);
        self.pending = if self.status & status::MORE_RESULTS == 0 { Pending::Nothing } else { Pending::Results };
    }

    /// Gives the number of rows affected.
    fn note_success(&mut self, packet: &[u8]) -> i64 {
        let mut body = Body(packet.get(1..).unwrap_or_default());
        let affected = body.packed().unwrap_or(0);
        self.last_insert_id = body.packed().unwrap_or(0);
        self.set_status(body.int(2), body.int(2));
        affected as i64
    }

    pub fn command(&mut self, command: u8, body: &[u8]) -> Result<(), Fault> {
        if self.pending != Pending::Nothing && self.is_awaited {
            return Err(Fault::new("HY000", 2014, STILL_READING));
        }
        // The errors of a statement that nobody waits for are not the next one's.
        let _ = self.skip_results();
        for id in std::mem::take(&mut self.unused_statements) {
            self.send(&[&[command::CLOSE_STATEMENT][..], &id.to_le_bytes()].concat())?;
        }
        (self.commands, self.is_awaited) = (self.commands + 1, false);
        self.send(&[&[command], body].concat())
    }

    /// Reads some definitions of columns or parameters, and the packet that ends them.
    pub fn read_columns(&mut self, count: u64) -> Result<Vec<Column>, Fault> {
        let columns =
            (0..count).map(|_| self.receive().map(|packet| Column::parse(&packet))).collect::<Result<Vec<_>, _>>()?;
        if count > 0 { self.receive().map(|_| columns) } else { Ok(columns) }
    }

    /// Reads the next result as far as its first row.
    pub fn read_head(&mut self, is_binary: bool) -> Result<Results, Fault> {
        let packet = self.receive()?;
        match Body(&packet).packed() {
            Some(0) => Ok(Results::new(Vec::new(), is_binary, self.note_success(&packet))),
            Some(count) => {
                (self.pending, self.last_insert_id) = (Pending::Rows, 0);
                Ok(Results::new(self.read_columns(count)?, is_binary, 0))
            }
            // The server asks for a local file, which it was never offered.
            None => self.with_packets(|_| Err(io::ErrorKind::InvalidData.into())),
        }
    }

    /// Adds the next row to a result, and says whether there was one.
    #[inline]
    pub fn read_row(&mut self, results: &mut Results) -> Result<bool, Fault> {
        if self.pending != Pending::Rows {
            return Ok(false);
        }
        let start = results.data.len();
        self.with_packets(|packets| packets.receive_into(&mut results.data))?;
        if !matches!(results.data[start..], [ERROR, ..] | [0xfe, _, _, _, _]) {
            return Ok(true);
        }
        let end = results.data.split_off(start);
        packets::check(&end).inspect_err(|_| self.pending = Pending::Nothing)?;
        self.set_status(Body(&end[3..]).int(2), Body(&end[1..]).int(2));
        Ok(false)
    }

    pub fn read_whole(&mut self, is_binary: bool) -> Result<Results, Fault> {
        let mut results = self.read_head(is_binary)?;
        while self.read_row(&mut results)? {
            results.count += 1;
        }
        Ok(results)
    }

    pub fn skip_rows(&mut self) -> Result<(), Fault> {
        let mut rows = Results::default();
        while self.read_row(&mut rows)? {
            rows.clear_rows();
        }
        Ok(())
    }

    pub fn skip_results(&mut self) -> Result<(), Fault> {
        self.skip_rows()?;
        while self.pending == Pending::Results {
            self.read_head(false)?;
            self.skip_rows()?;
        }
        Ok(())
    }

    /// Runs any number of statements, and gives the number of rows that the first has affected.
    pub fn exec(&mut self, sql: &[u8]) -> Result<i64, Fault> {
        self.command(command::QUERY, sql)?;
        let affected = self.read_head(false)?.count;
        self.skip_results().map(|()| affected)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.disconnect();
    }
}
