//! One loop's watchers, and finding those whose event has come. No PHP code runs here.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use hathi_ext_process::signals;
use hathi_vm::clock;
use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::Object;
use slab::Slab;

use crate::poller::Poller;
use crate::{READ, SIGNAL, TIMER};

/// The key under which the reactor watches its own pipe for signals.
const OWN: usize = u32::MAX as usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Io {
        number: RawFd,
        stream: i64,
        events: i64,
    },
    Timer {
        after: f64,
    },
    Signal(i32),
    /// A phase of each turn of the loop, by its event.
    Phase(i64),
}

pub struct Entry {
    pub object: WeakHandle,
    pub trigger: Trigger,
    pub is_active: bool,
    /// Whether the loop goes on for its sake.
    pub keeps_alive: bool,
    /// The events that it has not been told of.
    pub pending: i64,
    /// For an active timer, with a number that keeps equal times in order.
    pub deadline: Option<(Duration, u64)>,
}

pub struct Reactor {
    pub entries: Slab<Entry>,
    pub poller: Poller,
    timers: BTreeSet<((Duration, u64), usize)>,
    timers_started: u64,
    /// The active watchers of signals and phases.
    others: Vec<usize>,
    /// Signal handlers write to the second end.
    wakers: Option<(UnixStream, UnixStream)>,
    pub queue: VecDeque<usize>,
    /// How many active watchers keep the loop going.
    pub alive: usize,
    pub now: Duration,
    forks: usize,
}

pub fn duration(seconds: f64) -> Duration {
    const CENTURY: f64 = 3e9;
    Duration::try_from_secs_f64(seconds.min(CENTURY)).unwrap_or_default()
}

impl Reactor {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            entries: Slab::new(),
            poller: Poller::new()?,
            timers: BTreeSet::new(),
            timers_started: 0,
            others: Vec::new(),
            wakers: None,
            queue: VecDeque::new(),
            alive: 0,
            now: clock::now(),
            forks: hathi_ext_process::forks(),
        })
    }

    pub fn add(&mut self, object: WeakHandle, trigger: Trigger) -> usize {
        self.entries.insert(Entry { object, trigger, is_active: false, keeps_alive: true, pending: 0, deadline: None })
    }

    fn catch(&mut self, signal: i32) -> io::Result<()> {
        if self.wakers.is_none() {
            let (reader, writer) = UnixStream::pair()?;
            reader.set_nonblocking(true).and(writer.set_nonblocking(true))?;
            self.poller.add(reader.as_raw_fd(), -1, OWN, READ);
            self.wakers = Some((reader, writer));
        }
        Ok(signals::redirect(signal, self.wakers.as_ref().map(|ends| ends.1.as_raw_fd()))?)
    }

    pub fn start(&mut self, key: usize) -> io::Result<()> {
        match self.entries[key].trigger {
            _ if self.entries[key].is_active => return Ok(()),
            Trigger::Io { number, stream, events } => self.poller.add(number, stream, key, events),
            Trigger::Timer { after } => self.schedule(key, clock::now() + duration(after)),
            Trigger::Signal(signal) => self.catch(signal).map(|()| self.others.push(key))?,
            Trigger::Phase(_) => self.others.push(key),
        }
        self.entries[key].is_active = true;
        self.alive += usize::from(self.entries[key].keeps_alive);
        Ok(())
    }

    pub fn schedule(&mut self, key: usize, at: Duration) {
        self.timers_started += 1;
        let deadline = (at, self.timers_started);
        self.entries[key].deadline.replace(deadline).map(|old| self.timers.remove(&(old, key)));
        self.timers.insert((deadline, key));
    }

    pub fn stop(&mut self, key: usize) {
        let entry = &mut self.entries[key];
        entry.pending = 0;
        if !std::mem::take(&mut entry.is_active) {
            return;
        }
        self.alive -= usize::from(entry.keeps_alive);
        match entry.trigger {
            Trigger::Io { number, .. } => self.poller.remove(number, key),
            Trigger::Timer { .. } => _ = entry.deadline.take().map(|deadline| self.timers.remove(&(deadline, key))),
            trigger => {
                self.others.retain(|&other| other != key);
                if let (Trigger::Signal(signal), Some((_, writer))) = (trigger, &self.wakers)
                    && self.others.iter().all(|&other| self.entries[other].trigger != trigger)
                {
                    signals::release(signal, writer.as_raw_fd());
                }
            }
        }
    }

    pub fn feed(&mut self, key: usize, events: i64) {
        let entry = &mut self.entries[key];
        if entry.pending == 0 {
            self.queue.push_back(key);
        }
        entry.pending |= events;
    }

    pub fn has(&self, trigger: Trigger) -> bool {
        self.others.iter().any(|&key| self.entries[key].trigger == trigger)
    }

    pub fn feed_all(&mut self, trigger: Trigger, events: i64) {
        for index in 0..self.others.len() {
            if self.entries[self.others[index]].trigger == trigger {
                self.feed(self.others[index], events);
            }
        }
    }

    /// How long the next wait may be.
    pub fn patience(&mut self) -> io::Result<Option<Duration>> {
        if std::mem::replace(&mut self.forks, hathi_ext_process::forks()) != self.forks {
            self.poller.renew()?;
            self.wakers.take().inspect(|(reader, _)| self.poller.remove(reader.as_raw_fd(), OWN));
            for key in self.others.clone() {
                if let Trigger::Signal(signal) = self.entries[key].trigger {
                    self.catch(signal)?;
                }
            }
        }
        Ok(self.timers.first().map(|((at, _), _)| at.saturating_sub(clock::now())))
    }

    /// Queues the watchers whose event has come. A timer that is due is given to `repeat`, which says in how long it is next due.
    pub fn collect(&mut self, repeat: impl Fn(Option<Object>) -> f64) {
        self.now = clock::now();
        self.poller.ready.reverse();
        while let Some((number, events)) = self.poller.take() {
            for (key, events) in self.poller.watchers(number, events).collect::<smallvec::SmallVec<[_; 2]>>() {
                if key != OWN {
                    self.feed(key, events);
                    continue;
                }
                let mut arrived = [0; 64];
                let count = self.wakers.as_mut().and_then(|(reader, _)| reader.read(&mut arrived).ok()).unwrap_or(0);
                arrived[..count].iter().for_each(|&signal| self.feed_all(Trigger::Signal(signal.into()), SIGNAL));
            }
        }
        let due: Vec<_> = self.timers.iter().take_while(|((at, _), _)| *at <= self.now).copied().collect();
        for ((at, _), key) in due {
            match repeat(self.entries[key].object.target()) {
                interval if interval > 0.0 => self.schedule(key, (at + duration(interval)).max(self.now)),
                _ => self.stop(key),
            }
            self.feed(key, TIMER);
        }
    }

    /// The next watcher to tell, with its events.
    pub fn next_pending(&mut self) -> Option<(Object, i64)> {
        loop {
            let Some(entry) = self.entries.get_mut(self.queue.pop_front()?).filter(|entry| entry.pending != 0) else {
                continue;
            };
            let events = std::mem::take(&mut entry.pending);
            if let Some(object) = entry.object.target() {
                return Some((object, events));
            }
        }
    }
}
