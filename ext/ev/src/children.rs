//! `EvChild`: a watcher of `SIGCHLD` that reaps the child which it names, and no other.

use hathi_vm::prelude::*;
use rustix::process::{Pid, Signal, WaitOptions};

use crate::loops::default_loop;
use crate::reactor::Trigger;
use crate::watchers::{FIRST, SECOND, Setup, Watcher, create, watcher_class, with_entry};
use crate::{CHILD, SIGNAL};

const STATUS: u32 = SECOND + 1;
/// The key of the note that says whether stopping and continuing count too.
const TRACES: i64 = 0;

/// One signal may stand for several children, and a child may have ended before its watcher started.
fn look_again(watcher: &Object) -> Result<()> {
    with_entry(watcher, |reactor, key| {
        if reactor.entries[key].is_active {
            reactor.feed(key, SIGNAL);
        }
    })
}

fn sift(_: &mut Vm, watcher: &Object) -> Result<Option<i64>> {
    let mut options = WaitOptions::NOHANG;
    options.set(WaitOptions::UNTRACED | WaitOptions::CONTINUED, watcher.state::<Watcher>().notes.contains_key(TRACES));
    let changed = match watcher.get(FIRST).as_int().and_then(|pid| i32::try_from(pid).ok()) {
        Some(0) => rustix::process::wait(options),
        Some(pid @ 1..) => rustix::process::waitpid(Pid::from_raw(pid), options),
        _ => return Ok(None),
    };
    let Ok(Some((pid, status))) = changed else { return Ok(None) };
    watcher.set(SECOND, i64::from(pid.as_raw_nonzero().get()));
    watcher.set(STATUS, i64::from(status.as_raw()));
    look_again(watcher).map(|()| Some(CHILD))
}

fn configure(watcher: &Object, pid: i64, trace: bool) {
    watcher.set(FIRST, pid);
    let mut state = watcher.state_mut::<Watcher>();
    state.sift = Some(sift);
    state.notes = trace.then_some(Value::TRUE).into_iter().collect();
}

pub fn watch(_: &mut Vm, watcher: &Object, setup: Setup, pid: i64, trace: bool) -> Result<()> {
    configure(watcher, pid, trace);
    setup.apply(watcher, Trigger::Signal(Signal::CHILD.as_raw())).and_then(|()| look_again(watcher))
}

watcher_class! {
    #[property("pid", default = 0)]
    #[property("rpid", default = 0)]
    #[property("rstatus", default = 0)]
    EvChild(pid: i64, trace: bool) = |vm, this, setup| watch(vm, this, setup, pid, trace);

    fn start(this: &Object) -> Result<()> {
        Watcher::start(this).and_then(|()| look_again(this))
    }

    fn set(this: &Object, pid: i64, trace: bool) -> Result<()> {
        configure(this, pid, trace);
        look_again(this)
    }
}

php_exports! {
    classes: EvChild;
}
