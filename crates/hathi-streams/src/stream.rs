//! The stream itself.

use std::any::Any;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};

use crate::{Mode, Socket, Source};

/// The most that one read from a source asks for.
const LARGEST_READ: usize = 1 << 20;

thread_local! {
/// Where reads land, so that a stream needs room only for the bytes that came.
static LANDING: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// How a read from a [`Source::Delegated`] asks for more.
pub const NEEDS_INPUT: ErrorKind = ErrorKind::UnexpectedEof;

/// How a stream was opened, as `stream_get_meta_data` tells it.
#[derive(Clone)]
pub struct Origin {
    pub wrapper: &'static str,
    pub kind: &'static str,
    pub mode: Vec<u8>,
    pub uri: Vec<u8>,
}

/// Reads go through a buffer; writes go straight to the source.
pub struct Stream {
    pub origin: Origin,
    /// How much one read from the source asks for.
    pub chunk_size: usize,
    /// If not, `read` asks the source for no more than it delivers.
    pub reads_ahead: bool,
    /// A lone carriage return may turn out to be what ends lines.
    pub detects_line_endings: bool,
    /// How much the read that failed with [`NEEDS_INPUT`] asks for.
    pub wanted: usize,
    line_ending: u8,
    source: Source,
    mode: Mode,
    /// Bytes read ahead; those from `consumed` on are still to be delivered.
    buffer: Vec<u8>,
    consumed: usize,
    /// Where the program believes that it is.
    position: u64,
    seekable: bool,
    at_end: bool,
    /// The source had nothing for the latest read, though it has not ended.
    is_starved: bool,
    kept: Option<Box<dyn Any>>,
}

impl Stream {
    pub fn new(mut source: Source, mode: Mode, origin: Origin) -> Self {
        let position = source.stream_position();
        let (seekable, position) = (position.is_ok(), position.unwrap_or(0));
        Self {
            origin,
            chunk_size: 8192,
            reads_ahead: true,
            detects_line_endings: false,
            wanted: 0,
            line_ending: b'\n',
            source,
            mode,
            buffer: Vec::new(),
            consumed: 0,
            position,
            seekable,
            at_end: false,
            is_starved: false,
            kept: None,
        }
    }

    /// Drops `guard` when the stream closes, as a temporary file's remover needs.
    pub fn keeping(self, guard: impl Any) -> Self {
        Self { kept: Some(Box::new(guard)), ..self }
    }

    pub fn take_kept(&mut self) -> Option<Box<dyn Any>> {
        self.kept.take()
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn file(&self) -> Option<&File> {
        match &self.source {
            Source::File(file) => Some(file),
            Source::Socket(socket) => Some(&socket.wire.0.file),
            _ => None,
        }
    }

    pub fn socket(&mut self) -> Option<&mut Socket> {
        if let Source::Socket(socket) = &mut self.source { Some(socket) } else { None }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.source.flush()
    }

    /// Whether a read would give bytes that the descriptor does not announce.
    pub fn has_input(&self) -> bool {
        !self.unread().is_empty()
            || matches!(&self.source, Source::Socket(Socket { cipher: Some(cipher), .. }) if cipher.has_pending())
    }

    /// Asks a socket whether its peer has gone.
    pub fn probe(&mut self) {
        if !self.at_end && self.unread().is_empty() {
            self.at_end = self.socket().is_some_and(Socket::has_ended);
        }
    }

    /// Frees the buffer of a pipe or a socket once it is empty, since thousands of them may be idle.
    pub fn release_buffer(&mut self) {
        if !self.seekable && self.unread().is_empty() {
            (self.buffer, self.consumed) = (Vec::new(), 0);
        }
    }

    /// Makes the next byte the first.
    pub fn restart_counting(&mut self) {
        self.position = 0;
    }

    pub fn count_written(&mut self, count: usize) {
        self.position += count as u64;
    }

    /// Stands in front of `real` from now on, with what that has read ahead.
    pub fn take_over(&mut self, real: &mut Self) {
        (self.position, self.chunk_size, self.buffer) = (real.position, real.chunk_size, real.unread().to_vec());
        real.take_unread();
        self.at_end = false;
    }

    pub fn take_unread(&mut self) -> &[u8] {
        self.deliver(self.unread().len(), 0)
    }

    pub fn replace_unread(&mut self, bytes: Vec<u8>) {
        (self.buffer, self.consumed) = (bytes, 0);
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_seekable(&self) -> bool {
        self.seekable
    }

    /// Bytes that were read ahead.
    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }

    /// Whether a read has met the end, and nothing is left to deliver.
    pub fn is_at_end(&self) -> bool {
        self.at_end && self.unread().is_empty()
    }

    /// Adds what the owner of a delegated source has read.
    pub fn supply(&mut self, bytes: &[u8], at_end: bool) {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        self.buffer.extend_from_slice(bytes);
        (self.at_end, self.is_starved) = (at_end, bytes.is_empty());
    }

    /// Notes where the owner of a delegated source has moved it, and forgets what was read ahead.
    pub fn moved_to(&mut self, position: u64) {
        (self.position, self.consumed, self.at_end, self.is_starved) = (position, self.buffer.len(), false, false);
    }

    /// Reads ahead once, and returns how many bytes that gave.
    fn fill(&mut self, size: usize) -> io::Result<usize> {
        if let Source::Delegated = self.source {
            self.wanted = size;
            return if self.at_end || std::mem::take(&mut self.is_starved) { Ok(0) } else { Err(NEEDS_INPUT.into()) };
        }
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        let outcome = LANDING.with_borrow_mut(|landing| {
            let size = size.min(LARGEST_READ);
            landing.resize(landing.len().max(size), 0);
            let count = self.source.read(&mut landing[..size])?;
            hathi_heap::memory::check(self.buffer.len() + count).map_err(|_| ErrorKind::OutOfMemory)?;
            self.buffer.extend_from_slice(&landing[..count]);
            io::Result::Ok(count)
        });
        self.is_starved = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        match outcome {
            Ok(count) => {
                self.at_end = count == 0 || matches!(&self.source, Source::Device(device) if device.is_exhausted());
                Ok(count)
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(0),
            Err(error) => {
                self.at_end = self.mode.reads();
                Err(error)
            }
        }
    }

    /// Delivers `count` buffered bytes and passes over `skipped` more.
    fn deliver(&mut self, count: usize, skipped: usize) -> &[u8] {
        let start = self.consumed;
        self.consumed += count + skipped;
        self.position += (count + skipped) as u64;
        &self.buffer[start..start + count]
    }

    /// Up to `limit` bytes. From a pipe it takes what has arrived rather than waiting for more.
    pub fn read(&mut self, limit: usize) -> io::Result<&[u8]> {
        while let Some(lacking @ 1..) = limit.checked_sub(self.unread().len()) {
            let size = if self.reads_ahead && self.chunk_size > 1 { self.chunk_size } else { lacking };
            if !(self.seekable || self.unread().is_empty()) || self.fill(size)? == 0 {
                break;
            }
        }
        Ok(self.deliver(limit.min(self.unread().len()), 0))
    }

    /// Everything up to the end, or to `limit`.
    pub fn read_all(&mut self, limit: usize) -> io::Result<&[u8]> {
        if limit == usize::MAX && self.seekable {
            self.buffer.drain(..std::mem::take(&mut self.consumed));
            self.source.read_to_end(&mut self.buffer)?;
            self.at_end = true;
        } else {
            // When plain TCP gives less than was asked for, it has no more for now.
            let is_impatient = |socket: &mut Socket| socket.cipher.is_none() && !socket.wire.0.is_blocking.get();
            let stops_short = self.socket().is_some_and(is_impatient) && self.origin.kind.starts_with("tcp");
            let least = if stops_short { self.chunk_size.clamp(1, LARGEST_READ) } else { 1 };
            while self.unread().len() < limit && self.fill(self.chunk_size)? >= least {}
        }
        Ok(self.deliver(limit.min(self.unread().len()), 0))
    }

    /// Buffers until `ending` appears within `limit` bytes, and returns where.
    fn find(&mut self, ending: &[u8], limit: usize) -> io::Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let window = &self.unread()[..limit.min(self.unread().len())];
            let found = match ending {
                [] => None,
                [byte] => memchr::memchr(*byte, &window[searched..]),
                _ => memchr::memmem::find(&window[searched..], ending),
            };
            if let Some(at) = found {
                return Ok(Some(searched + at));
            }
            searched = window.len().saturating_sub(ending.len());
            if window.len() == limit || self.fill(self.chunk_size)? == 0 {
                return Ok(None);
            }
        }
    }

    /// A line with its newline, of at most `limit` bytes; empty at the end.
    pub fn read_line(&mut self, limit: usize) -> io::Result<&[u8]> {
        if self.detects_line_endings
            && (!self.unread().is_empty() || self.fill(self.chunk_size)? > 0)
            && let Some(at) = memchr::memchr2(b'\r', b'\n', self.unread())
        {
            self.line_ending = if self.unread()[at..].starts_with(b"\r\n") { b'\n' } else { self.unread()[at] };
            self.detects_line_endings = false;
        }
        let count = self.find(&[self.line_ending], limit)?.map_or(limit.min(self.unread().len()), |at| at + 1);
        Ok(self.deliver(count, 0))
    }

    /// What comes before `ending`, which is consumed too; `None` if no whole record has arrived.
    pub fn read_record(&mut self, ending: &[u8], limit: usize) -> io::Result<Option<&[u8]>> {
        let found = self.find(ending, limit)?;
        let available = self.unread().len();
        Ok(match found {
            Some(at) => Some(self.deliver(at, ending.len())),
            None if available == 0 || (available < limit && !self.at_end) => None,
            None => Some(self.deliver(available.min(limit), 0)),
        })
    }

    /// Gives back what was read ahead, so that the source stands where the program does.
    fn unbuffer(&mut self) -> io::Result<()> {
        if self.seekable && !self.unread().is_empty() {
            self.source.seek(SeekFrom::Start(self.position))?;
            self.consumed = self.buffer.len();
        }
        Ok(())
    }

    /// Writes as much as the source takes without blocking, if it is set not to block.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unbuffer()?;
        if self.mode.appends() && self.seekable {
            self.source.seek(SeekFrom::End(0))?;
        }
        let mut written = 0;
        while written < bytes.len() {
            match self.source.write(&bytes[written..]) {
                Ok(0) => break,
                Ok(count) => written += count,
                Err(error) if written > 0 || error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        if self.seekable {
            self.position += written as u64;
        }
        Ok(written)
    }

    pub fn seek(&mut self, target: SeekFrom) -> io::Result<()> {
        if let SeekFrom::Current(_) = target {
            self.unbuffer()?;
        }
        self.position = self.source.seek(target)?;
        self.consumed = if self.seekable { self.buffer.len() } else { self.consumed };
        self.at_end = false;
        Ok(())
    }

    /// Moves what is in memory to an empty file, and goes on there.
    pub fn move_to_file(&mut self, mut file: File) -> io::Result<()> {
        if let Source::Memory(cursor) = &self.source {
            file.write_all(cursor.get_ref())?;
            file.seek(SeekFrom::Start(cursor.position()))?;
            self.source = Source::File(file);
        }
        Ok(())
    }

    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.unbuffer()?;
        self.source.set_len(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(contents: &[u8]) -> Stream {
        let origin = Origin { wrapper: "PHP", kind: "MEMORY", mode: Vec::new(), uri: Vec::new() };
        let mut stream = Stream::new(Source::memory(contents.to_vec()), Mode::parse(b"r+").unwrap(), origin);
        stream.chunk_size = 3;
        stream
    }

    #[test]
    fn a_write_lands_where_reading_stopped() {
        let mut stream = stream(b"one\ntwo\n");
        assert_eq!(stream.read_line(usize::MAX).unwrap(), b"one\n");
        stream.write(b"T").unwrap();
        stream.seek(SeekFrom::Start(0)).unwrap();
        assert_eq!(stream.read_all(usize::MAX).unwrap(), b"one\nTwo\n");
        assert!(stream.is_at_end());
    }

    #[test]
    fn an_ending_may_span_chunks() {
        let mut stream = stream(b"ab<>cd");
        assert_eq!(stream.read_record(b"<>", 100).unwrap(), Some(&b"ab"[..]));
        assert_eq!(stream.read_record(b"<>", 100).unwrap(), Some(&b"cd"[..]));
        assert_eq!(stream.read_record(b"<>", 100).unwrap(), None);
    }
}
