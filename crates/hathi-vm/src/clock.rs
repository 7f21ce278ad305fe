//! The monotonic clock that programs read and set their timers by.

use std::cell::Cell;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

thread_local! {
    static STOPPED_FOR: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The time since the system's own origin, which other processes share.
pub fn now() -> Duration {
    Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default() - STOPPED_FOR.get()
}

/// Does work that a stress mode adds, so that timers fire in the order and at the times that they would without it.
pub fn stopped<T>(work: impl FnOnce() -> T) -> T {
    let start = now();
    let result = work();
    STOPPED_FOR.set(STOPPED_FOR.get() + (now() - start));
    result
}
