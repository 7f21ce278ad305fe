//! A socket that waits as long as its time-out says, with or without encryption.

use std::any::Any;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags};

/// Waits once for one of `descriptors`. `None` if the time passes or a signal comes first.
pub fn poll(descriptors: &mut [PollFd], time: Option<Duration>) -> Option<io::Result<usize>> {
    match rustix::event::poll(descriptors, time.and_then(|time| time.try_into().ok()).as_ref()) {
        Ok(0) | Err(Errno::INTR) => None,
        outcome => Some(outcome.map_err(Into::into)),
    }
}

/// Whether `descriptor` became ready in time. Signals do not end the wait, and the collector uses it.
pub fn wait_for(descriptor: impl AsFd, events: PollFlags, patience: Option<Duration>) -> bool {
    let start = Instant::now();
    loop {
        let left = patience.map(|patience| patience.saturating_sub(start.elapsed()));
        let is_ready =
            hathi_heap::memory::idle(left, |time| poll(&mut [PollFd::new(&descriptor, events)], time)).is_some();
        if is_ready || patience.is_some_and(|patience| start.elapsed() >= patience) {
            return is_ready;
        }
    }
}

pub struct Connection {
    pub file: File,
    pub is_blocking: Cell<bool>,
    /// `None` waits for ever.
    pub patience: Cell<Option<Duration>>,
    pub timed_out: Cell<bool>,
}

/// The bytes as they travel. A time-out shows as [`io::ErrorKind::WouldBlock`].
#[derive(Clone)]
pub struct Wire(pub Rc<Connection>);

impl Wire {
    fn transfer(&self, events: PollFlags, mut attempt: impl FnMut(&File) -> Result<usize, Errno>) -> io::Result<usize> {
        let Connection { file, is_blocking, patience, timed_out } = &*self.0;
        timed_out.set(false);
        loop {
            match attempt(file) {
                Err(Errno::AGAIN) if is_blocking.get() && !timed_out.get() => {
                    timed_out.set(!wait_for(file, events, patience.get()));
                }
                outcome => return Ok(outcome?),
            }
        }
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(PollFlags::IN, |file| Ok(rustix::net::recv(file, &mut *buffer, RecvFlags::DONTWAIT)?.0))
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(PollFlags::OUT, |file| rustix::net::send(file, bytes, SendFlags::DONTWAIT))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Encryption over a [`Wire`].
pub trait Cipher: Read + Write + Any {
    /// Whether bytes are decrypted already, so that the descriptor will not announce them.
    fn has_pending(&self) -> bool;

    /// Whether the peer has ended the session. The descriptor is readable when this is asked.
    fn has_ended(&mut self) -> bool;
}

pub struct Socket {
    pub wire: Wire,
    pub cipher: Option<Box<dyn Cipher>>,
}

impl Socket {
    pub fn new(descriptor: OwnedFd, patience: Option<Duration>) -> Self {
        let (is_blocking, patience, timed_out) = (true.into(), patience.into(), false.into());
        Self {
            wire: Wire(Rc::new(Connection { file: descriptor.into(), is_blocking, patience, timed_out })),
            cipher: None,
        }
    }

    /// Finds out, without waiting, whether the peer has gone.
    pub fn has_ended(&mut self) -> bool {
        let peeked = rustix::net::recv(&self.wire.0.file, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        match (peeked, &mut self.cipher) {
            (_, Some(cipher)) if cipher.has_pending() => false,
            (Err(Errno::AGAIN | Errno::MSGSIZE | Errno::INTR | Errno::NOTCONN | Errno::INVAL), _) => false,
            (Err(_) | Ok((0, _)), _) => true,
            (Ok(_), cipher) => {
                let was_blocking = self.wire.0.is_blocking.replace(false);
                let has_ended = cipher.as_mut().is_some_and(|cipher| cipher.has_ended());
                self.wire.0.is_blocking.set(was_blocking);
                has_ended
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.cipher {
            Some(cipher) => cipher.read(buffer),
            None => self.wire.read(buffer),
        }
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.cipher {
            Some(cipher) => cipher.write(bytes),
            None => self.wire.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
