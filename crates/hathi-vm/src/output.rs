//! Standard output, and the stack of output buffers in front of it.

use std::io::Write;

use hathi_heap::{Str, StrBuf, Value};

use crate::{Callable, Error, Result, Vm};

bitflags::bitflags! {
    /// PHP's `PHP_OUTPUT_HANDLER_*`: why a handler is called, what a buffer allows, and its state.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct OutputFlags: i64 {
        const START = 1;
        const CLEAN = 2;
        const FLUSH = 4;
        const FINAL = 8;
        const CLEANABLE = 16;
        const FLUSHABLE = 32;
        const REMOVABLE = 64;
        const STARTED = 0x1000;
        const DISABLED = 0x2000;
        const PROCESSED = 0x4000;
    }
}

pub struct OutputBuffer {
    pub contents: StrBuf,
    pub handler: Option<Callable>,
    pub name: Str,
    /// Passes its contents on once they reach this size, unless it is zero.
    pub chunk_size: usize,
    pub flags: OutputFlags,
}

pub struct Output {
    /// Outermost first.
    pub buffers: Vec<OutputBuffer>,
    /// Where the first byte that left the buffers was written.
    pub started_at: Option<(Str, u32)>,
    /// From `ob_implicit_flush`: the sink is flushed after every write.
    pub flushes_at_once: bool,
    /// From `header_register_callback`.
    pub before_first_byte: Option<Callable>,
    /// Called once, after that callback, for a server to send the headers.
    pub on_start: Option<fn(&mut Vm) -> Result<()>>,
    /// From `ignore_user_abort`: the program goes on when its reader has gone away.
    pub outlives_reader: bool,
    pub has_lost_reader: bool,
    sink: Box<dyn Write>,
    is_in_handler: bool,
}

impl Output {
    pub(crate) fn new(sink: Box<dyn Write>) -> Output {
        Output {
            buffers: Vec::new(),
            started_at: None,
            flushes_at_once: false,
            before_first_byte: None,
            on_start: None,
            outlives_reader: false,
            has_lost_reader: false,
            sink,
            is_in_handler: false,
        }
    }

    /// The innermost buffer's contents, if writing is only appending to them.
    #[inline]
    pub fn plain_buffer(&mut self) -> Option<&mut StrBuf> {
        let buffer = self
            .buffers
            .last_mut()
            .filter(|buffer| buffer.chunk_size == 0 && !buffer.flags.contains(OutputFlags::DISABLED));
        buffer.filter(|_| !self.is_in_handler).map(|buffer| &mut buffer.contents)
    }

    /// Sends the output somewhere else from now on.
    pub fn redirect(&mut self, sink: Box<dyn Write>) {
        self.sink = sink;
    }

    pub(crate) fn discard_all(&mut self) {
        self.buffers.clear();
        self.is_in_handler = false;
    }
}

impl Vm {
    /// Writes to the innermost output buffer, or to standard output.
    #[inline]
    pub fn echo(&mut self, bytes: &[u8]) -> Result<()> {
        if self.output.is_in_handler { Ok(()) } else { self.write_below(self.output.buffers.len(), bytes) }
    }

    /// Writes to the buffer under `level`.
    fn write_below(&mut self, level: usize, bytes: &[u8]) -> Result<()> {
        let is_working = |buffer: &OutputBuffer| !buffer.flags.contains(OutputFlags::DISABLED);
        let level = level.min(self.output.buffers.len());
        let Some(index) = self.output.buffers[..level].iter().rposition(is_working) else {
            if self.output.started_at.is_none() && !bytes.is_empty() {
                self.send_headers()?;
                self.output.started_at = self.location();
            }
            self.output.sink.write_all(bytes).or_else(|_| self.lose_reader())?;
            return if self.output.flushes_at_once { self.flush_output() } else { Ok(()) };
        };
        let buffer = &mut self.output.buffers[index];
        buffer.contents.append(bytes)?;
        if buffer.chunk_size != 0 && buffer.contents.len() >= buffer.chunk_size {
            self.deeper(|vm| vm.drain_buffer(index, OutputFlags::empty()))?;
        }
        Ok(())
    }

    /// Makes sure that what has left the buffers has also left the process.
    pub fn flush_output(&mut self) -> Result<()> {
        self.output.sink.flush().or_else(|_| self.lose_reader())
    }

    /// The last moment for headers to change.
    pub(crate) fn send_headers(&mut self) -> Result<()> {
        self.output.before_first_byte.take().map_or(Ok(()), |callback| self.call(&callback, []).map(drop))?;
        self.output.on_start.take().map_or(Ok(()), |start| start(self))
    }

    /// A reader that has gone away ends the program, as on PHP.
    fn lose_reader(&mut self) -> Result<()> {
        self.output.has_lost_reader = true;
        if self.output.outlives_reader { Ok(()) } else { Err(Error::exit(255)) }
    }

    /// Starts a buffer, as `ob_start` does.
    pub fn push_output_buffer(&mut self, buffer: OutputBuffer) -> Result<()> {
        self.refuse_inside_output_handler()?;
        self.output.buffers.push(buffer);
        Ok(())
    }

    /// Empties the innermost buffer through its handler. `CLEAN` drops the result, and `FINAL` removes the buffer.
    /// The caller checks that the buffer allows this.
    pub fn drain_output_buffer(&mut self, reason: OutputFlags) -> Result<()> {
        self.refuse_inside_output_handler()?;
        self.output.buffers.len().checked_sub(1).map_or(Ok(()), |index| self.drain_buffer(index, reason))
    }

    fn refuse_inside_output_handler(&mut self) -> Result<()> {
        if !self.output.is_in_handler {
            return Ok(());
        }
        self.output.discard_all();
        let name = self.running_name();
        Err(Error::fatal(format!("{name}(): Cannot use output buffering in output buffering display handlers")))
    }

    fn drain_buffer(&mut self, index: usize, mut reason: OutputFlags) -> Result<()> {
        let buffer = &mut self.output.buffers[index];
        reason.set(OutputFlags::START, !buffer.flags.contains(OutputFlags::STARTED));
        let mut outcome = Ok(());
        let mut text = None;
        let mut state = OutputFlags::PROCESSED;
        if let Some(handler) = buffer.handler.clone().filter(|_| !buffer.flags.contains(OutputFlags::DISABLED)) {
            let arguments = [Value::from(&buffer.contents[..]), reason.bits().into()];
            self.output.is_in_handler = true;
            let answer = self.call(&handler, arguments).and_then(|answer| match answer.as_bool() {
                Some(true) => Ok(Some(Str::empty())),
                Some(false) => Ok(None),
                None => self.to_str(&answer).map(Some),
            });
            self.output.is_in_handler = false;
            outcome = answer.map(|answer| text = answer);
            if text.is_none() {
                state = OutputFlags::DISABLED;
            }
        }
        let Some(buffer) = self.output.buffers.get_mut(index) else { return outcome };
        buffer.flags |= OutputFlags::STARTED | state;
        let contents = std::mem::take(&mut buffer.contents);
        if reason.contains(OutputFlags::FINAL) {
            self.output.buffers.truncate(index);
        }
        if !reason.contains(OutputFlags::CLEAN) {
            self.write_below(index, text.as_deref().unwrap_or(&contents))?;
        }
        outcome
    }
}
