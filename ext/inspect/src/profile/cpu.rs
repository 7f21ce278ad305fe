//! Where processor time goes.
//!
//! A second thread raises the attention flag at a steady rate; no signal is sent, so no system call is cut short.
//! Each sample weighs the processor time that the program has used since the one before.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hathi_vm::Observer;
use hathi_vm::hathi_heap::Interrupt;
use hathi_vm::prelude::*;
use rustix::time::{ClockId, clock_gettime};

use super::sites::{Measure, Sites};
use crate::requests::main_thread;
use crate::triggers::Destination;

const PERIOD: Duration = Duration::from_millis(5);
const TIME: Measure = ("cpu", "nanoseconds");

pub(crate) struct CpuProfile {
    destination: Destination,
    is_due: Arc<AtomicBool>,
    state: RefCell<State>,
}

struct State {
    sites: Sites,
    values: Vec<[f64; 2]>,
    sampled_until: Duration,
}

fn time_used() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl CpuProfile {
    pub fn start(destination: Destination) -> io::Result<CpuProfile> {
        let (is_due, thread) = (Arc::new(AtomicBool::new(false)), main_thread());
        let watched = Arc::downgrade(&is_due);
        std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            while let Some(is_due) = watched.upgrade() {
                std::thread::sleep(PERIOD);
                is_due.store(true, Ordering::Relaxed);
                thread.raise(Interrupt::Observation);
            }
        })?;
        let state = State { sites: Sites::new(), values: Vec::new(), sampled_until: time_used() };
        Ok(CpuProfile { destination, is_due, state: state.into() })
    }
}

impl Observer for CpuProfile {
    fn interrupted(&self, vm: &Vm) {
        let State { sites, values, sampled_until } = &mut *self.state.borrow_mut();
        if !self.is_due.swap(false, Ordering::Relaxed) {
            return;
        }
        // A program that mostly waits would otherwise charge its time to the places where it does.
        let time = time_used().saturating_sub(*sampled_until);
        if time < PERIOD / 2 {
            return;
        }
        *sampled_until += time;
        let stack = sites.current(vm);
        values.resize(values.len().max(stack + 1), [0.0; 2]);
        values[stack][0] += 1.0;
        values[stack][1] += time.as_nanos() as f64;
    }

    /// A forked child has no second thread, and so no samples of its own.
    fn exiting(&self, _: &Vm) {
        let State { sites, values, .. } = &mut *self.state.borrow_mut();
        if !self.destination.is_in_forked_child() {
            let period = (TIME, PERIOD.as_nanos() as u64);
            self.destination.write(|path| sites.write(path, [("samples", "count"), TIME], period, values));
        }
    }
}
