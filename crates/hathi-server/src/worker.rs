//! A process that runs requests one after another, for as long as it can start each from fresh state.

use std::io::{self, ErrorKind};
use std::net::TcpStream;

use hathi_vm::prelude::*;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use crate::queue::Receiver;
use crate::request::Request;
use crate::{Site, exchange};

/// The starts of the names of the functions that change the process for good.
const IRREVERSIBLE: [&str; 6] =
    ["pcntl_", "posix_set", "posix_initgroups", "chroot", "proc_nice", "cli_set_process_title"];
/// How many requests pass between two looks at the memory.
const MEASURE_EVERY: u64 = 64;

/// The process's own resident pages.
fn private_pages() -> Option<u64> {
    let figures = std::fs::read_to_string("/proc/self/statm").ok()?;
    let mut figures = figures.split(' ').skip(1).map(str::parse::<u64>);
    Some(figures.next()?.ok()? - figures.next()?.ok()?)
}

/// Classes and functions are never freed, so a site that keeps making new ones would grow without end.
#[derive(Default)]
struct Growth {
    requests: u64,
    first: Option<u64>,
}

impl Growth {
    fn is_too_much(&mut self) -> bool {
        const SLACK_PAGES: u64 = 4096;
        self.requests += 1;
        let pages = self.requests.is_multiple_of(MEASURE_EVERY).then(private_pages).flatten();
        pages.is_some_and(|pages| pages > *self.first.get_or_insert(pages) * 2 + SLACK_PAGES)
    }
}

fn next_request(vm: &mut Vm, queue: &mut Receiver) -> Option<(TcpStream, Request)> {
    loop {
        match queue.receive() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => vm.idle(None, |time| {
                let time = time.and_then(|time| Timespec::try_from(time).ok());
                poll(&mut [PollFd::new(queue, PollFlags::IN)], time.as_ref()).is_ok_and(|ready| ready > 0).then_some(())
            })?,
            received => return received.ok(),
        }
    }
}

fn has_used(vm: &Vm, function: &str) -> bool {
    vm.symbols.functions.get(function.as_bytes()).is_some()
}

fn restore_locale(vm: &mut Vm) -> Result<()> {
    for (category, locale) in [(nix::libc::LC_ALL, "C"), (nix::libc::LC_CTYPE, "C.UTF-8")] {
        vm.call_function("setlocale", [i64::from(category).into(), locale.into()])?;
    }
    Ok(())
}

/// Returns when the process is to end.
pub fn run(vm: &mut Vm, site: &Site, queue: &mut Receiver) -> Result<()> {
    let Ok(home) = rustix::fs::open(".", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) else { return Ok(()) };
    let (mask, mut growth) = (rustix::process::umask(Mode::empty()), Growth::default());
    rustix::process::umask(mask);
    vm.keep_code();
    while vm.renew(Box::new(io::sink()))
        && !growth.is_too_much()
        && let Some((socket, request)) = next_request(vm, queue)
    {
        exchange::run(vm, site, socket, request);
        let is_irreversible = |name: &Str| IRREVERSIBLE.iter().any(|start| name.starts_with(start.as_bytes()));
        if vm.symbols.functions.iter().any(|(name, function)| function.builtin.is_some() && is_irreversible(name))
            || (has_used(vm, "setlocale") && !vm.run_step(restore_locale))
            || rustix::process::fchdir(&home).is_err()
        {
            break;
        }
        if has_used(vm, "umask") {
            rustix::process::umask(mask);
        }
    }
    Ok(())
}
