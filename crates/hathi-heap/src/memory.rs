//! How much memory is in use, and `memory_limit`.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

use crate::attention::{self, Reason};
use crate::{alloc, collector};

thread_local! {
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
    static PEAK: Cell<usize> = const { Cell::new(0) };
    /// The size of the request that passed the limit.
    static LAST_REQUEST: Cell<usize> = const { Cell::new(0) };
    static OVERHEAD: Cell<isize> = const { Cell::new(0) };
}

/// Requests below this are never refused: they raise [`attention`](crate::attention) instead.
const ALWAYS_GRANTED: usize = 4096;

/// A request that `memory_limit` or the system refuses. It displays as PHP's fatal error.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct OutOfMemory {
    pub requested: usize,
}

impl OutOfMemory {
    pub fn new(requested: usize) -> OutOfMemory {
        OutOfMemory { requested }
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match limit() {
            Some(limit) => write!(f, "Allowed memory size of {limit} bytes exhausted")?,
            None => write!(f, "Out of memory (allocated {} bytes)", footprint())?,
        }
        write!(f, " (tried to allocate {} bytes)", self.requested)
    }
}

impl std::error::Error for OutOfMemory {}

/// The bytes in all live cells and blocks.
#[inline]
pub fn usage() -> usize {
    alloc::usage()
}

/// Does work of the runtime's own. What that leaves on the heap is no part of the [`visible_usage`].
pub fn as_overhead<T>(work: impl FnOnce() -> T) -> T {
    let (before, result) = (usage(), work());
    OVERHEAD.set(OVERHEAD.get() + usage().wrapping_sub(before).cast_signed());
    result
}

/// The usage as a program sees it. Programs compare it to find leaks, so it stays still while functions are compiled and
/// stacks are fitted to them: stacks count in whole pages of the size that PHP's have.
pub fn visible_usage() -> usize {
    const STACK_PAGE: usize = 256 << 10;
    (usage() - block_usage() % STACK_PAGE).saturating_add_signed(-OVERHEAD.get())
}

/// The part of the usage that is in [`Block`](crate::Block)s.
pub fn block_usage() -> usize {
    alloc::block_usage()
}

/// The bytes of the pages and mappings that hold them.
pub fn footprint() -> usize {
    alloc::footprint()
}

/// The highest usage, as sampled whenever the allocator takes fresh memory.
pub fn peak() -> usize {
    PEAK.set(PEAK.get().max(usage()));
    PEAK.get()
}

pub fn reset_peak() {
    PEAK.set(usage());
}

pub fn limit() -> Option<usize> {
    Some(LIMIT.get()).filter(|&limit| limit != usize::MAX)
}

pub fn set_limit(limit: Option<usize>) {
    LIMIT.set(limit.unwrap_or(usize::MAX));
}

/// The bytes left below the limit.
#[inline]
pub fn headroom() -> usize {
    LIMIT.get().saturating_sub(usage())
}

/// Checks that `bytes` more would stay within the limit, and that the system could supply them.
#[inline(always)]
pub fn check(bytes: usize) -> Result<(), OutOfMemory> {
    if bytes < ALWAYS_GRANTED || (bytes <= headroom() && alloc::system_can_supply(bytes)) {
        return Ok(());
    }
    Err(OutOfMemory::new(bytes))
}

/// Whether an allocation has passed the limit since the last call. The VM then collects, and declares
/// the error if [`over_limit`] still reports one.
#[inline]
pub fn take_limit_passed() -> bool {
    attention::take(Reason::LimitPassed)
}

#[inline]
pub fn over_limit() -> Option<OutOfMemory> {
    (usage() > LIMIT.get()).then(|| OutOfMemory::new(LAST_REQUEST.get()))
}

/// Returns all unused memory to the system, and says how many bytes that was.
pub fn trim() -> usize {
    alloc::trim()
}

/// Waits for at most `duration`, or without end, and puts that time to use: the running trial gets on,
/// and unused memory goes back to the system.
///
/// `wait` blocks for at most the time that it is given, and returns `Some` if what is awaited has
/// happened. It is called at least once. No [`Place`](crate::Place) may be in use.
pub fn idle<T>(duration: Option<Duration>, mut wait: impl FnMut(Option<Duration>) -> Option<T>) -> Option<T> {
    let start = Instant::now();
    let left = || duration.map(|duration| duration.saturating_sub(start.elapsed()));
    while left().is_none_or(|left| left > collector::SLICE) && (collector::use_idle_time() || alloc::decay()) {
        if let Some(event) = wait(Some(Duration::ZERO)) {
            return Some(event);
        }
    }
    if left().is_none_or(|left| left > alloc::DECAY_PERIOD) {
        if let Some(event) = wait(Some(alloc::DECAY_PERIOD)) {
            return Some(event);
        }
        alloc::trim();
    }
    wait(left())
}

/// Called by the allocator's slow paths, when `request` bytes are about to be added to the usage.
pub(crate) fn note_growth(request: usize) {
    let usage = usage() + request;
    PEAK.set(PEAK.get().max(usage));
    if usage > LIMIT.get() {
        LAST_REQUEST.set(request);
        attention::raise(Reason::LimitPassed);
    }
    collector::note_usage(usage);
}

/// Ends the process as PHP does when the system has no memory left to give.
#[cold]
pub(crate) fn exhausted(requested: usize) -> ! {
    eprintln!("Fatal error: Out of memory (allocated {} bytes) (tried to allocate {requested} bytes)", usage());
    std::process::exit(255)
}
