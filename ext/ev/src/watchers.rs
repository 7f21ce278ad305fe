//! The watchers' classes.

use std::os::fd::AsRawFd;

use hathi_ext_files::Open;
use hathi_vm::classes::HeldCallable;
use hathi_vm::hathi_heap::weak::WeakHandle;
use hathi_vm::prelude::*;

use crate::loops::{Shared, default_loop, failure, reactor_of};
use crate::reactor::{Reactor, Trigger, duration};
use crate::{CHECK, IDLE, PREPARE, READ, SIGNAL, TIMER, WRITE};

/// The slots of a watcher's properties. The last two are those that a subclass adds.
const IS_ACTIVE: u32 = 0;
const DATA: u32 = 1;
const PRIORITY: u32 = 2;
pub const FIRST: u32 = 3;
pub const SECOND: u32 = 4;

/// A place in a reactor, which is given up when this is dropped.
struct Registration(Shared, usize);

impl Drop for Registration {
    fn drop(&mut self) {
        let mut reactor = self.0.borrow_mut();
        reactor.stop(self.1);
        reactor.entries.remove(self.1);
    }
}

/// Turns a timer's or a signal's event into one of the watcher's own kind, if that has come.
pub type Sift = fn(&mut Vm, &Object) -> Result<Option<i64>>;

#[derive(Default, Trace)]
pub struct Watcher {
    #[trace(skip)]
    pub sift: Option<Sift>,
    /// What `sift` needs.
    pub notes: Array,
    pub rescheduler: HeldCallable,
    owner: Slot,
    callback: HeldCallable,
    #[trace(skip)]
    registration: Option<Registration>,
}

pub fn with_entry<T>(watcher: &Object, work: impl FnOnce(&mut Reactor, usize) -> T) -> Result<T> {
    let state = watcher.state::<Watcher>();
    let Registration(reactor, key) =
        state.registration.as_ref().ok_or_else(|| Error::error("Watcher is not initialized"))?;
    let outcome = work(&mut reactor.borrow_mut(), *key);
    watcher.set(IS_ACTIVE, reactor.borrow().entries[*key].is_active);
    Ok(outcome)
}

/// What every kind of watcher is given.
pub struct Setup<'a> {
    pub owner: &'a Object,
    pub callback: Callable,
    pub data: &'a Value,
    pub priority: i64,
}

impl Setup<'_> {
    /// Sets a watcher up, and starts it.
    pub fn apply(self, watcher: &Object, trigger: Trigger) -> Result<()> {
        let reactor = reactor_of(self.owner)?;
        let key = reactor.borrow_mut().add(WeakHandle::new(watcher), trigger);
        let mut state = watcher.state_mut::<Watcher>();
        (state.owner, state.callback) = (Slot::new(self.owner), self.callback.into());
        state.registration = Some(Registration(reactor, key));
        drop(state);
        watcher.set(DATA, self.data.clone());
        watcher.set(PRIORITY, self.priority);
        Watcher::start(watcher)
    }
}

pub fn create(vm: &mut Vm, class: &'static str) -> Result<Object> {
    let class = vm.builtin_class(class);
    vm.instantiate(class)
}

fn stream_trigger(vm: &mut Vm, watcher: &Object, stream: &Resource, events: i64) -> Result<Trigger> {
    if events & !(READ | WRITE) != 0 {
        return Err(Error::argument(2, "must be a mask of Ev::READ and Ev::WRITE"));
    }
    let real = hathi_ext_files::selectable(vm, stream)?;
    let number = real.and_then(|real| Some(real.state::<Open>()?.stream.file()?.as_raw_fd()));
    watcher.set(FIRST, stream);
    watcher.set(SECOND, events);
    Ok(Trigger::Io {
        number: number.ok_or_else(|| Error::argument(1, "must be a stream with a descriptor"))?,
        stream: stream.id(),
        events,
    })
}

pub fn watch_stream(vm: &mut Vm, watcher: &Object, setup: Setup, stream: &Resource, events: i64) -> Result<()> {
    setup.apply(watcher, stream_trigger(vm, watcher, stream, events)?)
}

fn time_trigger(watcher: &Object, after: f64, repeat: f64) -> Result<Trigger> {
    watcher.set(FIRST, repeat);
    if repeat >= 0.0 {
        Ok(Trigger::Timer { after })
    } else {
        Err(Error::argument(2, "must be greater than or equal to 0"))
    }
}

pub fn watch_time(watcher: &Object, setup: Setup, after: f64, repeat: f64) -> Result<()> {
    setup.apply(watcher, time_trigger(watcher, after, repeat)?)
}

pub fn watch_signal(watcher: &Object, setup: Setup, signal: i64) -> Result<()> {
    watcher.set(FIRST, signal);
    setup.apply(watcher, Trigger::Signal(signal.try_into().unwrap_or(-1)))
}

/// The interval of a timer that has come due. A watcher that sifts starts itself again.
pub fn repeat_of(timer: Option<Object>) -> f64 {
    let repeat = |timer: &Object| if timer.state::<Watcher>().sift.is_some() { 0.0 } else { seconds(timer, FIRST) };
    timer.inspect(|timer| timer.set(IS_ACTIVE, repeat(timer) > 0.0)).as_ref().map_or(0.0, repeat)
}

pub fn seconds(watcher: &Object, slot: u32) -> f64 {
    Number::of(&watcher.get(slot)).map_or(0.0, Number::to_float)
}

pub fn sort_by_priority(reactor: &Shared) {
    let Reactor { queue, entries, .. } = &mut *reactor.borrow_mut();
    let priority =
        |key: &usize| entries.get(*key).and_then(|entry| entry.object.target()?.get(PRIORITY).as_int()).unwrap_or(0);
    if queue.len() > 1 && queue.iter().any(|key| priority(key) != 0) {
        queue.make_contiguous().sort_by_cached_key(|key| std::cmp::Reverse(priority(key)));
    }
}

/// Has a reader told again at the next turn if its stream holds input that the descriptor will not announce.
fn notice_buffered(watcher: &Object, reactor: &mut Reactor, key: usize) {
    if let Trigger::Io { number, events, .. } = reactor.entries[key].trigger
        && events & READ != 0
        && reactor.entries[key].is_active
        && watcher
            .get(FIRST)
            .as_resource()
            .and_then(Resource::state::<Open>)
            .is_some_and(|open| open.stream.has_input())
    {
        reactor.poller.ready.push((number, READ));
    }
}

/// Tells a watcher of what the reactor has found.
pub fn notify(vm: &mut Vm, watcher: &Object, events: i64) -> Result<()> {
    let sift = watcher.state::<Watcher>().sift.filter(|_| events & (TIMER | SIGNAL) != 0);
    let events = sift.map_or(Ok(Some(events)), |sift| sift(vm, watcher))?;
    events.map_or(Ok(()), |events| invoke(vm, watcher, events))
}

fn invoke(vm: &mut Vm, watcher: &Object, events: i64) -> Result<()> {
    let callback = watcher.state::<Watcher>().callback.get();
    callback.map_or(Ok(()), |callback| vm.call(&callback, [watcher.into(), events.into()]).map(drop))?;
    if events & READ != 0 { with_entry(watcher, |reactor, key| notice_buffered(watcher, reactor, key)) } else { Ok(()) }
}

pub fn retrigger(watcher: &Object, trigger: Trigger) -> Result<()> {
    let was_active = with_entry(watcher, |reactor, key| {
        let was_active = reactor.entries[key].is_active;
        reactor.stop(key);
        reactor.entries[key].trigger = trigger;
        was_active
    });
    if was_active? { Watcher::start(watcher) } else { Ok(()) }
}

#[php_class(name = "EvWatcher", abstract, uncloneable, not_serializable)]
#[property("is_active", default = false)]
#[property("data", default = null)]
#[property("priority", default = 0)]
impl Watcher {
    pub fn start(this: &Object) -> Result<()> {
        with_entry(this, |reactor, key| reactor.start(key).map(|()| notice_buffered(this, reactor, key)))?
            .map_err(failure)
    }

    pub fn stop(this: &Object) -> Result<()> {
        with_entry(this, Reactor::stop)
    }

    fn clear(this: &Object) -> Result<i64> {
        with_entry(this, |reactor, key| std::mem::take(&mut reactor.entries[key].pending))
    }

    fn invoke(vm: &mut Vm, this: &Object, revents: i64) -> Result<()> {
        invoke(vm, this, revents)
    }

    fn feed(this: &Object, revents: i64) -> Result<()> {
        with_entry(this, |reactor, key| reactor.feed(key, revents))
    }

    #[php(returns = "?EvLoop")]
    fn get_loop(this: &Object) -> Value {
        this.state::<Self>().owner.get()
    }

    fn keepalive(this: &Object, #[default(null)] value: Option<bool>) -> Result<bool> {
        with_entry(this, |reactor, key| {
            let entry = &mut reactor.entries[key];
            let (before, now) = (entry.keeps_alive, value.unwrap_or(entry.keeps_alive));
            reactor.alive =
                reactor.alive + usize::from(entry.is_active && now) - usize::from(entry.is_active && before);
            entry.keeps_alive = now;
            before
        })
    }

    fn set_callback(this: &Object, callback: Callable) {
        this.state_mut::<Self>().callback = callback.into();
    }
}

/// Declares a kind of watcher, with a constructor and `createStopped`, which both use the default loop. A parameter after
/// a semicolon is a callable or null.
macro_rules! watcher_class {
    ($(#[$property:meta])* $class:ident($($parameter:ident: $type:ty),* $(; $optional:ident)?) = |$vm:ident, $this:ident, $setup:ident| $watch:expr; $($own:tt)*) => {
        struct $class;

        #[php_class(extends = "EvWatcher", stateless)]
        $(#[$property])*
        impl $class {
            #[allow(clippy::too_many_arguments)]
            fn __construct(vm: &mut Vm, this: &Object, $($parameter: $type,)* $($optional: Option<Callable>,)? callback: Callable, #[default(null)] data: &Value, #[default(0)] priority: i64) -> Result<()> {
                let owner = &default_loop(vm)?;
                let ($vm, $this, $setup) = (vm, this, Setup { owner, callback, data, priority });
                $watch
            }

            fn create_stopped(vm: &mut Vm, $($parameter: $type,)* $($optional: Option<Callable>,)? callback: Callable, #[default(null)] data: &Value, #[default(0)] priority: i64) -> Result<Object> {
                let watcher = create(vm, stringify!($class))?;
                Self::__construct(vm, &watcher, $($parameter,)* $($optional,)? callback, data, priority).and_then(|()| Watcher::stop(&watcher)).map(|()| watcher)
            }

            $($own)*
        }
    };
}

pub(crate) use watcher_class;

watcher_class! {
    #[property("fd", default = null)]
    #[property("events", default = 0)]
    EvIo(fd: &Resource, events: i64) = |vm, this, setup| watch_stream(vm, this, setup, fd, events);

    fn set(vm: &mut Vm, this: &Object, fd: &Resource, events: i64) -> Result<()> {
        retrigger(this, stream_trigger(vm, this, fd, events)?)
    }
}

watcher_class! {
    #[property("repeat", default = 0.0)]
    EvTimer(after: f64, repeat: f64) = |_vm, this, setup| watch_time(this, setup, after, repeat);

    fn set(this: &Object, after: f64, repeat: f64) -> Result<()> {
        retrigger(this, time_trigger(this, after, repeat)?)
    }

    fn again(this: &Object) -> Result<()> {
        let interval = repeat_of(Some(this.clone()));
        with_entry(this, |reactor, key| {
            reactor.stop(key);
            if interval > 0.0 { reactor.start(key).map(|()| reactor.schedule(key, hathi_vm::clock::now() + duration(interval))) } else { Ok(()) }
        })?
        .map_err(failure)
    }
}

watcher_class! {
    #[property("signum", default = 0)]
    EvSignal(signum: i64) = |_vm, this, setup| watch_signal(this, setup, signum);

    fn set(this: &Object, signum: i64) -> Result<()> {
        this.set(FIRST, signum);
        retrigger(this, Trigger::Signal(signum.try_into().unwrap_or(-1)))
    }
}

watcher_class! { EvIdle() = |_vm, this, setup| setup.apply(this, Trigger::Phase(IDLE)); }
watcher_class! { EvPrepare() = |_vm, this, setup| setup.apply(this, Trigger::Phase(PREPARE)); }
watcher_class! { EvCheck() = |_vm, this, setup| setup.apply(this, Trigger::Phase(CHECK)); }

php_exports! {
    classes: Watcher, EvIo, EvTimer, EvSignal, EvIdle, EvPrepare, EvCheck;
}
