//! A session with a server: sending a request, and reading until it is ready for the next.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use hathi_ext_pdo::Fault;
use hathi_link::Link;
use hathi_vm::prelude::*;

use crate::messages::{Argument, Body, Request, receive};
use crate::report::{self, FATAL_ERROR};
use crate::results::Results;

pub(crate) const CLOSED_UNEXPECTEDLY: &str = "server closed the connection unexpectedly\n\t\
    This probably means the server terminated abnormally\n\tbefore or while processing the request.";

pub(crate) struct Notification {
    pub channel: Str,
    pub pid: i32,
    pub payload: Str,
}

#[derive(Default)]
pub(crate) struct Server {
    /// `None` once the connection is lost. It is never made again.
    link: Option<Link>,
    pub pid: i32,
    pub parameters: HashMap<Vec<u8>, Str>,
    pub is_in_transaction: bool,
    /// The number of the last request, and whether its answer has yet to be read to the end.
    pub requests: u64,
    pub is_answering: bool,
    /// Prepared statements to let go of with the next request.
    pub unused_statements: Vec<String>,
    pub notifications: VecDeque<Notification>,
    /// `None` unless the program wants them.
    pub notices: Option<Vec<String>>,
}

/// How far to read an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Until<'a> {
    End,
    Row,
    /// The end, with this as the data of a `COPY FROM STDIN`.
    Copied(&'a [u8]),
}

fn lost(cause: impl Into<String>) -> Fault {
    Fault::new("HY000", FATAL_ERROR, cause)
}

impl Server {
    pub fn ready(link: Link) -> Result<Server, Fault> {
        let mut server = Server::default();
        (server.link, server.is_answering) = (Some(link), true);
        server.read(b"", &mut Results::default(), Until::End).map(|()| server)
    }

    pub fn is_connected(&self) -> bool {
        self.link.is_some()
    }

    pub fn parameter(&self, name: &str) -> Str {
        self.parameters.get(name.as_bytes()).cloned().unwrap_or_default()
    }

    pub fn disconnect(&mut self) {
        // The server may be gone already.
        self.link.take().into_iter().for_each(|mut link| _ = link.write(&Request::default().message(b'X', &[]).0));
    }

    /// What the server last said, if anything, goes before the cause.
    fn lose(&mut self, last_words: Option<Fault>) -> Fault {
        (self.link, self.is_answering) = (None, false);
        match last_words {
            Some(fault) if self.requests == 0 => fault,
            Some(fault) => lost(format!("{}\n{CLOSED_UNEXPECTEDLY}", fault.message)),
            None => lost(CLOSED_UNEXPECTEDLY),
        }
    }

    fn write(&mut self, request: &Request) -> Result<(), Fault> {
        let link = self.link.as_mut().ok_or_else(|| lost("no connection to the server"))?;
        link.write(&request.0).map_err(|_| self.lose(None))
    }

    /// Reads one message. Gives its tag, and an error if it is one.
    #[inline]
    fn read_message(&mut self, sql: &[u8], results: &mut Results) -> Option<(u8, Option<Fault>)> {
        let (tag, bytes) = receive(self.link.as_mut()?).ok()?;
        let mut body = Body(bytes);
        match tag {
            b'D' => results.push_row(bytes),
            b'd' => results.push_line(bytes),
            b'T' => *results = Results::described_by(bytes),
            b'C' => {
                results.count =
                    hathi_ops::str_to_int(body.string().rsplit(|&byte| byte == b' ').next().unwrap_or_default())
            }
            b'Z' => (self.is_in_transaction, self.is_answering) = (bytes != b"I", false),
            b'E' => return Some((tag, Some(report::read(bytes, sql)))),
            b'N' => self.notices.iter_mut().for_each(|notices| notices.push(report::read(bytes, sql).message + "\n")),
            b'S' => drop(self.parameters.insert(body.string().into(), Str::new(body.string()))),
            b'K' => self.pid = body.int(),
            b'A' => self.notifications.push_back(Notification {
                pid: body.int(),
                channel: Str::new(body.string()),
                payload: Str::new(body.string()),
            }),
            _ => {}
        }
        Some((tag, None))
    }

    /// Of several statements' results, the last is kept.
    pub fn read(&mut self, sql: &[u8], results: &mut Results, until: Until<'_>) -> Result<(), Fault> {
        let (mut failure, mut previous) = (None, 0);
        while self.is_answering {
            let Some((tag, fault)) = self.read_message(sql, results) else { return Err(self.lose(failure)) };
            match (tag, until) {
                (b'D', Until::Row) => break,
                (b'C', _) if previous == b'C' => (results.columns.clear(), results.clear_rows()).1,
                (b'G', Until::Copied(data)) => {
                    let rows =
                        data.chunks(1 << 20).fold(Request::default(), |request, chunk| request.message(b'd', &[chunk]));
                    self.write(&rows.message(b'c', &[]))?;
                }
                // After the extended protocol's failure the server waits for another Sync; after the simple one's it does not.
                (b'G', _) => {
                    let refusal = Request::default().message(b'f', &[b"use Pdo\\Pgsql::copyFromArray()\0"]);
                    self.write(&if previous == b'n' { refusal.message(b'S', &[]) } else { refusal })?;
                }
                _ => {}
            }
            failure = failure.or(fault);
            previous = if b"NSA".contains(&tag) { previous } else { tag };
        }
        failure.map_or(Ok(()), Err)
    }

    /// Reads and forgets the rest of an unbuffered result.
    pub fn skip_answer(&mut self) -> Result<(), Fault> {
        let mut rows = Results::default();
        while self.is_answering {
            rows.clear_rows();
            self.read(b"", &mut rows, Until::Row)?;
        }
        Ok(())
    }

    pub fn run(
        &mut self,
        sql: &[u8],
        build: impl FnOnce(Request) -> Request,
        until: Until<'_>,
    ) -> Result<Results, Fault> {
        if sql.contains(&0) {
            return Err(lost("the SQL contains a null byte"));
        }
        // The errors of a result that nobody has read are not this request's.
        self.skip_answer().or_else(|fault| if self.is_connected() { Ok(()) } else { Err(fault) })?;
        let closing =
            self.unused_statements.drain(..).fold(Request::default(), |request, name| request.close_statement(&name));
        self.requests += 1;
        self.write(&build(closing))?;
        self.is_answering = true;
        let mut results = Results::default();
        self.read(sql, &mut results, until).map(|()| results)
    }

    pub fn query(&mut self, sql: &[u8]) -> Result<Results, Fault> {
        self.run(sql, |request| request.query(sql), Until::End)
    }

    /// The one value of a statement with parameters.
    pub fn ask(&mut self, sql: &str, arguments: &[Argument<'_>]) -> Result<Value, Fault> {
        self.run(sql.as_bytes(), |request| request.parse("", sql.as_bytes()).execute("", arguments), Until::End)
            .map(Results::single)
    }

    /// Reads what the server has sent unasked, waiting for the first of it.
    pub fn listen(&mut self, mut wait: Option<Duration>) -> Result<(), Fault> {
        self.skip_answer()?;
        let mut last_words = None;
        while self.notifications.is_empty()
            && self.link.as_ref().ok_or_else(|| lost("no connection to the server"))?.is_readable(wait)
        {
            let Some((_, fault)) = self.read_message(b"", &mut Results::default()) else {
                return Err(self.lose(last_words));
            };
            (last_words, wait) = (fault, Some(Duration::ZERO));
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.disconnect();
    }
}
