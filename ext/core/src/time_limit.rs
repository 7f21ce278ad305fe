//! `max_execution_time`. As on PHP, it counts processor time, so sleeping and waiting are free.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use hathi_heap::{Interrupt, Interrupter};
use hathi_vm::prelude::*;
use rustix::time::{ClockId, clock_gettime};

/// A thread that interrupts the program at a deadline.
struct Watchdog {
    seconds: i64,
    /// In milliseconds of processor time.
    deadline: Arc<AtomicU64>,
    /// A forked child has no such thread.
    process: u32,
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

thread_local! {
    /// Here and not in the VM, which could be leaked, so that it ends no later than the thread that it interrupts.
    static WATCHDOG: RefCell<Option<Watchdog>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Limit {
    is_heeded: bool,
}

impl Drop for Limit {
    fn drop(&mut self) {
        let _ = WATCHDOG.try_with(RefCell::take);
    }
}

/// In milliseconds.
fn processor_time() -> u64 {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).map_or(0, |time| time.as_millis() as u64)
}

fn deadline(now: u64, seconds: i64) -> u64 {
    now.saturating_add((seconds as u64).saturating_mul(1000))
}

impl Watchdog {
    fn start(seconds: i64) -> std::io::Result<Self> {
        let deadline = Arc::new(AtomicU64::new(deadline(processor_time(), seconds)));
        let watched = deadline.clone();
        // SAFETY: the watchdog is kept in a local of this thread, and dropping it joins the user of this.
        let interrupter = unsafe { Interrupter::for_this_thread() };
        let (stop, stopped) = channel();
        let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            while let Some(left) = watched.load(Relaxed).checked_sub(processor_time()) {
                if stopped.recv_timeout(Duration::from_millis(left.max(5))) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
            interrupter.raise(Interrupt::Event);
        })?;
        Ok(Self { seconds, deadline, process: std::process::id(), thread: Some((stop, thread)) })
    }

    /// Starts the same time again, which is far cheaper than a new thread, unless this one may be about to end.
    fn postpone(&self, seconds: i64) -> bool {
        const MARGIN: u64 = 500;
        let now = processor_time();
        let is_fit =
            seconds == self.seconds && now + MARGIN < self.deadline.load(Relaxed) && self.process == std::process::id();
        is_fit.then(|| self.deadline.store(deadline(now, seconds), Relaxed)).is_some()
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        match self.thread.take() {
            Some((stop, thread)) if self.process == std::process::id() => {
                drop(stop);
                let _ = thread.join();
            }
            lost => std::mem::forget(lost),
        }
    }
}

fn end_if_late(vm: &mut Vm) -> Result<()> {
    let late =
        WATCHDOG.with_borrow_mut(|kept| kept.take_if(|watchdog| processor_time() >= watchdog.deadline.load(Relaxed)));
    let Some(seconds) = late.map(|watchdog| watchdog.seconds) else { return Ok(()) };
    vm.state::<crate::headers::Response>().connection |= crate::headers::CONNECTION_TIMEOUT;
    // Shutdown functions get as long again.
    restart(vm)?;
    Err(Error::fatal(format!(
        "Maximum execution time of {seconds} second{} exceeded",
        if seconds == 1 { "" } else { "s" }
    )))
}

/// Gives the program its whole time from now.
pub fn restart(vm: &mut Vm) -> Result<()> {
    let seconds = vm.ini_int("max_execution_time");
    if WATCHDOG.with_borrow(|kept| kept.as_ref().is_some_and(|watchdog| watchdog.postpone(seconds))) {
        return Ok(());
    }
    let watchdog = (seconds > 0).then(|| Watchdog::start(seconds)).transpose();
    WATCHDOG.set(watchdog.map_err(|error| Error::fatal(format!("Could not set the time limit: {error}")))?);
    if seconds > 0 && !std::mem::replace(&mut vm.state::<Limit>().is_heeded, true) {
        vm.observers.event_handlers.push(end_if_late);
        vm.keep_state::<Limit>(|_| {});
    }
    Ok(())
}

#[php_function]
fn set_time_limit(vm: &mut Vm, seconds: i64) -> Result<bool> {
    vm.set_ini(b"max_execution_time", Some(Str::from_int(seconds)))
}

php_exports! {
    functions: set_time_limit;
    settings: #[then(restart)] "max_execution_time" = "0";
}
