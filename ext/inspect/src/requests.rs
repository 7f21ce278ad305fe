//! Answering `hathi heap snapshot --pid` and `hathi stacks --pid`. [`hathi_inspect::remote`] has the protocol.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hathi_inspect::remote::{self, Request};
use hathi_vm::Observer;
use hathi_vm::hathi_heap::{Interrupt, Interrupter};
use hathi_vm::prelude::*;

use crate::{snapshot, stacks};

static MAIN_THREAD: OnceLock<Interrupter> = OnceLock::new();
static IS_ASKED: AtomicBool = AtomicBool::new(false);

extern "C" fn on_signal(_: libc::c_int) {
    IS_ASKED.store(true, Ordering::Relaxed);
    MAIN_THREAD.get().inspect(|thread| thread.raise(Interrupt::Observation));
}

/// The attention flag of the thread that first asks, which [`crate::install`] requires to be the main one.
pub(crate) fn main_thread() -> Interrupter {
    // SAFETY: the main thread ends only with the process.
    *MAIN_THREAD.get_or_init(|| unsafe { Interrupter::for_this_thread() })
}

pub(crate) struct Requests(());

impl Requests {
    /// Until a request comes, the whole cost is this one system call. A forked child inherits the handler.
    pub fn listen() -> Requests {
        main_thread();
        // SAFETY: zeroes are an empty mask, and the handler only touches atomics.
        unsafe {
            let handler = on_signal as extern "C" fn(_) as usize;
            let action = libc::sigaction { sa_sigaction: handler, sa_flags: libc::SA_RESTART, ..std::mem::zeroed() };
            libc::sigaction(remote::SIGNAL.as_raw(), &action, std::ptr::null_mut());
        }
        Requests(())
    }
}

impl Observer for Requests {
    fn interrupted(&self, vm: &Vm) {
        if IS_ASKED.swap(false, Ordering::Relaxed) {
            // If nobody is asking, or whoever was has gone, the program goes on undisturbed.
            let _ = remote::answer(|request, out| match request {
                Request::Snapshot(strings) => snapshot::write(vm, strings, out),
                Request::Stacks => out.write_all(stacks::describe(vm).as_bytes()),
            });
        }
    }
}
