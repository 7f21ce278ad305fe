//! Readiness of descriptors, reported for as long as it lasts.
//!
//! `mio` reports only changes, so a descriptor that was reported is registered again before the next wait. Starting and
//! stopping watchers only marks their descriptors, so a watcher that is stopped and started again costs nothing.

use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::time::Duration;

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use smallvec::SmallVec;

use crate::{READ, WRITE};

#[derive(Default)]
struct Descriptor {
    /// The keys of the active watchers, each with its events.
    watchers: SmallVec<[(u32, u8); 2]>,
    /// The events that the system has been asked for, and the id of the stream that had the number then.
    registered: u8,
    stream: i64,
    /// It must be registered again, even for the same events.
    is_stale: bool,
    is_marked: bool,
}

pub struct Poller {
    poll: Poll,
    events: Events,
    descriptors: Vec<Descriptor>,
    marked: Vec<RawFd>,
    /// Descriptors with the events that they are ready for.
    pub ready: Vec<(RawFd, i64)>,
}

impl Poller {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(256),
            descriptors: Vec::new(),
            marked: Vec::new(),
            ready: Vec::new(),
        })
    }

    fn mark(&mut self, number: RawFd) -> &mut Descriptor {
        if self.descriptors.len() <= number as usize {
            self.descriptors.resize_with(number as usize + 1, Descriptor::default);
        }
        let descriptor = &mut self.descriptors[number as usize];
        if !std::mem::replace(&mut descriptor.is_marked, true) {
            self.marked.push(number);
        }
        descriptor
    }

    pub fn add(&mut self, number: RawFd, stream: i64, key: usize, events: i64) {
        let descriptor = self.mark(number);
        if std::mem::replace(&mut descriptor.stream, stream) != stream {
            // The number's earlier stream is closed, and the system has forgotten it.
            (descriptor.registered, descriptor.is_stale) = (0, true);
            descriptor.watchers.clear();
        }
        descriptor.watchers.push((key as u32, (events & (READ | WRITE)) as u8));
    }

    pub fn remove(&mut self, number: RawFd, key: usize) {
        self.mark(number).watchers.retain(|watcher| watcher.0 != key as u32);
    }

    /// The watchers of a descriptor that want any of `events`, each with those.
    pub fn watchers(&self, number: RawFd, events: i64) -> impl Iterator<Item = (usize, i64)> {
        let all = self.descriptors[number as usize].watchers.iter();
        all.map(move |&(key, wanted)| (key as usize, i64::from(wanted) & events)).filter(|found| found.1 != 0)
    }

    /// A child of `fork` must not share its parent's registrations.
    pub fn renew(&mut self) -> io::Result<()> {
        self.poll = Poll::new()?;
        (0..self.descriptors.len()).for_each(|number| self.mark(number as RawFd).registered = 0);
        Ok(())
    }

    /// Tells the system what has changed.
    pub fn update(&mut self) {
        let registry = self.poll.registry();
        for number in self.marked.drain(..) {
            let (descriptor, token, source) =
                (&mut self.descriptors[number as usize], Token(number as usize), &mut SourceFd(&number));
            let wanted = descriptor.watchers.iter().fold(0, |all, watcher| all | watcher.1);
            let (before, is_stale) =
                (std::mem::replace(&mut descriptor.registered, wanted), std::mem::take(&mut descriptor.is_stale));
            descriptor.is_marked = false;
            let interest = [Interest::READABLE, Interest::WRITABLE, Interest::READABLE | Interest::WRITABLE]
                .get(usize::from(wanted).wrapping_sub(1))
                .copied();
            let outcome = match interest {
                _ if wanted == before && (!is_stale || wanted == 0) => Ok(()),
                None => registry.deregister(source),
                Some(interest) if before == 0 => {
                    registry.register(source, token, interest).or_else(|_| registry.reregister(source, token, interest))
                }
                Some(interest) => {
                    registry.reregister(source, token, interest).or_else(|_| registry.register(source, token, interest))
                }
            };
            // A plain file cannot be waited for, and is always ready.
            if outcome.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
                self.ready.push((number, wanted.into()));
            }
        }
    }

    /// Adds to `ready`, and says whether there is anything in it.
    pub fn wait(&mut self, time: Option<Duration>) -> bool {
        self.update();
        if self.poll.poll(&mut self.events, if self.ready.is_empty() { time } else { Some(Duration::ZERO) }).is_ok() {
            self.ready.extend(self.events.iter().map(|event| {
                let reads = event.is_readable() || event.is_read_closed() || event.is_error();
                let writes = event.is_writable() || event.is_write_closed() || event.is_error();
                (event.token().0 as RawFd, if reads { READ } else { 0 } | if writes { WRITE } else { 0 })
            }));
        }
        !self.ready.is_empty()
    }

    /// Takes the next of `ready`.
    pub fn take(&mut self) -> Option<(RawFd, i64)> {
        let (number, events) = self.ready.pop()?;
        self.mark(number).is_stale = true;
        Some((number, events))
    }
}
