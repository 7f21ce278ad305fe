//! Readiness of descriptors, reported for as long as it lasts.
//!
//! `mio` reports only changes. So an event is in *doubt* once it has been reported, and when a watcher starts to want it, and
//! one `poll` before each wait settles all doubts. A descriptor is registered when it is first found not to be ready, and
//! stays so. Starting and stopping watchers therefore makes no system call of its own.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::time::Duration;

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use rustix::event::{PollFd, PollFlags, Timespec};
use smallvec::SmallVec;

use crate::{READ, WRITE};

#[derive(Default)]
struct Descriptor {
    /// The keys of the active watchers, each with its events.
    watchers: SmallVec<[(u32, u8); 2]>,
    /// The events that the system has been asked for, and the id of the stream that had the number then.
    registered: u8,
    stream: i64,
    doubted: u8,
}

impl Descriptor {
    fn wanted(&self) -> u8 {
        self.watchers.iter().fold(0, |all, watcher| all | watcher.1)
    }

    /// Another process may keep a closed stream registered, so its events must differ from those of the number's next.
    fn token(&self, number: RawFd) -> Token {
        Token((self.stream as usize) << 32 | number as usize)
    }
}

fn events_of(reads: bool, writes: bool) -> u8 {
    (if reads { READ } else { 0 } | if writes { WRITE } else { 0 }) as u8
}

pub struct Poller {
    poll: Poll,
    events: Events,
    descriptors: Vec<Descriptor>,
    /// Those with events in doubt.
    doubted: Vec<RawFd>,
    /// Descriptors with the events that they are ready for.
    pub ready: Vec<(RawFd, i64)>,
}

impl Poller {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(256),
            descriptors: Vec::new(),
            doubted: Vec::new(),
            ready: Vec::new(),
        })
    }

    fn doubt(&mut self, number: RawFd, events: u8) {
        let doubted = &mut self.descriptors[number as usize].doubted;
        if *doubted == 0 && events != 0 {
            self.doubted.push(number);
        }
        *doubted |= events;
    }

    pub fn add(&mut self, number: RawFd, stream: i64, key: usize, events: i64) {
        if self.descriptors.len() <= number as usize {
            self.descriptors.resize_with(number as usize + 1, Descriptor::default);
        }
        let (descriptor, events) = (&mut self.descriptors[number as usize], (events & (READ | WRITE)) as u8);
        if std::mem::replace(&mut descriptor.stream, stream) != stream {
            // The number's earlier stream is closed, and the system has forgotten it.
            descriptor.registered = 0;
            descriptor.watchers.clear();
        }
        descriptor.watchers.push((key as u32, events));
        self.doubt(number, events);
    }

    pub fn remove(&mut self, number: RawFd, key: usize) {
        self.descriptors[number as usize].watchers.retain(|watcher| watcher.0 != key as u32);
    }

    /// The watchers of a descriptor that want any of `events`, each with those.
    pub fn watchers(&self, number: RawFd, events: i64) -> impl Iterator<Item = (usize, i64)> {
        let all = self.descriptors[number as usize].watchers.iter();
        all.map(move |&(key, wanted)| (key as usize, i64::from(wanted) & events)).filter(|found| found.1 != 0)
    }

    /// A child of `fork` must not share its parent's registrations.
    pub fn renew(&mut self) -> io::Result<()> {
        self.poll = Poll::new()?;
        for number in 0..self.descriptors.len() {
            self.descriptors[number].registered = 0;
            self.doubt(number as RawFd, self.descriptors[number].wanted());
        }
        Ok(())
    }

    fn settle_doubts(&mut self) {
        let descriptors = &mut self.descriptors;
        self.doubted.retain(|&number| {
            let descriptor = &mut descriptors[number as usize];
            descriptor.doubted &= descriptor.wanted();
            descriptor.doubted != 0
        });
        let question = |&number: &RawFd| {
            let (doubted, mut flags) = (i64::from(descriptors[number as usize].doubted), PollFlags::empty());
            flags.set(PollFlags::IN, doubted & READ != 0);
            flags.set(PollFlags::OUT, doubted & WRITE != 0);
            // SAFETY: the number is only shown to `poll`, which says if it has been closed.
            PollFd::from_borrowed_fd(unsafe { BorrowedFd::borrow_raw(number) }, flags)
        };
        let mut answers: SmallVec<[_; 128]> = self.doubted.iter().map(question).collect();
        if answers.is_empty() || rustix::event::poll(&mut answers, Some(&Timespec::default())).is_err() {
            // Registering again reports what is ready, too.
            self.doubted.iter().for_each(|&number| descriptors[number as usize].registered = 0);
        }
        for (number, answer) in self.doubted.drain(..).zip(answers) {
            let (descriptor, broken) = (&mut descriptors[number as usize], PollFlags::ERR | PollFlags::HUP);
            let has = |event| answer.revents().intersects(event | broken);
            let (doubted, found) =
                (std::mem::take(&mut descriptor.doubted), events_of(has(PollFlags::IN), has(PollFlags::OUT)));
            if found & doubted != 0 {
                self.ready.push((number, (found & doubted).into()));
            }
            if doubted & !found & !descriptor.registered != 0 {
                descriptor.registered |= descriptor.wanted() & !(found & doubted);
                let interest = [Interest::READABLE, Interest::WRITABLE, Interest::READABLE | Interest::WRITABLE];
                let (token, interest) = (descriptor.token(number), interest[usize::from(descriptor.registered) - 1]);
                let (registry, source) = (self.poll.registry(), &mut SourceFd(&number));
                let _ = registry
                    .register(source, token, interest)
                    .or_else(|_| registry.reregister(source, token, interest));
            }
        }
    }

    /// Adds to `ready`, and says whether there is anything in it.
    pub fn wait(&mut self, time: Option<Duration>) -> bool {
        self.settle_doubts();
        if self.poll.poll(&mut self.events, if self.ready.is_empty() { time } else { Some(Duration::ZERO) }).is_ok() {
            self.ready.extend(self.events.iter().filter_map(|event| {
                let reads = event.is_readable() || event.is_read_closed() || event.is_error();
                let writes = event.is_writable() || event.is_write_closed() || event.is_error();
                let number = event.token().0 as RawFd;
                let descriptor = &self.descriptors[number as usize];
                let events = events_of(reads, writes) & descriptor.wanted();
                (events != 0 && descriptor.token(number) == event.token()).then_some((number, events.into()))
            }));
        }
        !self.ready.is_empty()
    }

    /// Takes the next of `ready`.
    pub fn take(&mut self) -> Option<(RawFd, i64)> {
        let (number, events) = self.ready.pop()?;
        self.doubt(number, events as u8);
        Some((number, events))
    }
}
