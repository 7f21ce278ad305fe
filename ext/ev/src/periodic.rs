//! `EvPeriodic`: a timer that follows the wall clock.

use hathi_vm::prelude::*;

use crate::PERIODIC;
use crate::loops::{default_loop, wall_clock};
use crate::reactor::Trigger;
use crate::watchers::{FIRST, SECOND, Setup, Watcher, create, retrigger, seconds, watcher_class};

/// The key of the note that says when it is next due.
const AT: i64 = 0;

fn configure(watcher: &Object, offset: f64, interval: f64) -> Result<()> {
    watcher.set(FIRST, offset);
    watcher.set(SECOND, interval);
    if interval >= 0.0 { Ok(()) } else { Err(Error::argument(2, "must be greater than or equal to 0")) }
}

/// Starts it, for its first time after `now`.
fn schedule(vm: &mut Vm, watcher: &Object, now: f64) -> Result<()> {
    let (offset, interval) = (seconds(watcher, FIRST), seconds(watcher, SECOND));
    let rescheduler = watcher.state::<Watcher>().rescheduler.get();
    let at = match rescheduler {
        Some(rescheduler) => vm.call(&rescheduler, [watcher.into(), now.into()]).and_then(|at| vm.to_float(&at))?,
        None if interval > 0.0 => offset + (((now - offset) / interval + 1e-3).floor() + 1.0) * interval,
        None => offset,
    };
    watcher.state_mut::<Watcher>().notes.set(AT, at);
    retrigger(watcher, Trigger::Timer { after: at - wall_clock() }).and_then(|()| Watcher::start(watcher))
}

fn due_at(watcher: &Object) -> f64 {
    watcher.state::<Watcher>().notes.get(AT).and_then(|at| Number::of(&at)).map_or(0.0, Number::to_float)
}

fn sift(vm: &mut Vm, watcher: &Object) -> Result<Option<i64>> {
    if seconds(watcher, SECOND) > 0.0 || watcher.state::<Watcher>().rescheduler.get().is_some() {
        schedule(vm, watcher, wall_clock().max(due_at(watcher)))?;
    }
    Ok(Some(PERIODIC))
}

pub fn watch(
    vm: &mut Vm,
    watcher: &Object,
    setup: Setup,
    offset: f64,
    interval: f64,
    rescheduler: Option<Callable>,
) -> Result<()> {
    configure(watcher, offset, interval)?;
    watcher.state_mut::<Watcher>().sift = Some(sift);
    watcher.state_mut::<Watcher>().rescheduler = rescheduler.map(Into::into).unwrap_or_default();
    setup.apply(watcher, Trigger::Timer { after: f64::INFINITY })?;
    schedule(vm, watcher, wall_clock())
}

watcher_class! {
    #[property("offset", default = 0.0)]
    #[property("interval", default = 0.0)]
    EvPeriodic(offset: f64, interval: f64; reschedule_cb) = |vm, this, setup| watch(vm, this, setup, offset, interval, reschedule_cb);

    #[php(alias = "again")]
    fn start(vm: &mut Vm, this: &Object) -> Result<()> {
        schedule(vm, this, wall_clock())
    }

    fn set(vm: &mut Vm, this: &Object, offset: f64, interval: f64) -> Result<()> {
        configure(this, offset, interval)?;
        let is_active = crate::watchers::with_entry(this, |reactor, key| reactor.entries[key].is_active)?;
        if is_active { schedule(vm, this, wall_clock()) } else { Ok(()) }
    }

    fn at(this: &Object) -> f64 {
        due_at(this)
    }
}

php_exports! {
    classes: EvPeriodic;
}
