//! `EvLoop`, and `Ev`, which runs the default one.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hathi_vm::prelude::*;

use crate::reactor::{Reactor, Trigger};
use crate::watchers::{self, Setup};
use crate::{CHECK, IDLE, PREPARE, READ, SIGNAL, TIMER, WRITE};

const RUN_NOWAIT: i64 = 1;
const RUN_ONCE: i64 = 2;
const BREAK_ONE: i64 = 1;
const BREAK_ALL: i64 = 2;
const BACKEND_EPOLL: i64 = 4;

/// The slots of a loop's properties.
const DATA: u32 = 0;
const IS_DEFAULT: u32 = 1;
const ITERATION: u32 = 2;
const DEPTH: u32 = 3;

pub type Shared = Rc<RefCell<Reactor>>;

pub fn failure(error: std::io::Error) -> Error {
    Error::exception("Exception", format!("The event loop failed: {}", hathi_ext_files::describe(&error)))
}

#[derive(Default, Trace)]
struct Loop {
    #[trace(skip)]
    reactor: Option<Shared>,
    /// A `BREAK_*` constant.
    breaking: i64,
}

#[derive(Default)]
struct DefaultLoop(Option<Object>);

pub fn reactor_of(object: &Object) -> Result<Shared> {
    object.state::<Loop>().reactor.clone().ok_or_else(|| Error::error("Loop is not initialized"))
}

pub fn default_loop(vm: &mut Vm) -> Result<Object> {
    if let Some(known) = vm.state::<DefaultLoop>().0.clone() {
        return Ok(known);
    }
    let class = vm.builtin_class("EvLoop");
    let object = vm.construct(class, [])?;
    object.set(IS_DEFAULT, true);
    Ok(vm.state::<DefaultLoop>().0.insert(object).clone())
}

fn count(object: &Object, slot: u32, change: i64) {
    object.set(slot, object.get(slot).as_int().unwrap_or(0).wrapping_add(change));
}

fn dispatch(vm: &mut Vm, reactor: &Shared) -> Result<()> {
    watchers::sort_by_priority(reactor);
    loop {
        let Some((watcher, events)) = reactor.borrow_mut().next_pending() else { return Ok(()) };
        watchers::notify(vm, &watcher, events)?;
    }
}

/// Waits once, and calls the watchers whose event has come.
fn turn(vm: &mut Vm, this: &Object, reactor: &Shared, may_block: bool) -> Result<()> {
    reactor.borrow_mut().feed_all(Trigger::Phase(PREPARE), PREPARE);
    dispatch(vm, reactor)?;
    let mut patience = reactor.borrow_mut().patience().map_err(failure)?;
    let is_idle = reactor.borrow().has(Trigger::Phase(IDLE));
    if !may_block || is_idle || reactor.borrow().alive == 0 || this.state::<Loop>().breaking != 0 {
        patience = Some(Duration::ZERO);
    }
    vm.flush_output()?;
    // The collector works meanwhile, and may free watchers, so the reactor is borrowed only for each wait.
    vm.idle(patience, |time| reactor.borrow_mut().poller.wait(time).then_some(()));
    count(this, ITERATION, 1);
    {
        let mut reactor = reactor.borrow_mut();
        reactor.collect(watchers::repeat_of);
        if reactor.queue.is_empty() {
            reactor.feed_all(Trigger::Phase(IDLE), IDLE);
        }
        reactor.feed_all(Trigger::Phase(CHECK), CHECK);
    }
    vm.safepoint()?;
    dispatch(vm, reactor)
}

pub fn wall_clock() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

#[php_class(name = "EvLoop", final, uncloneable, not_serializable)]
#[property("data", default = null)]
#[property("is_default_loop", default = false)]
#[property("iteration", default = 0)]
#[property("depth", default = 0)]
impl Loop {
    /// The flags choose among backends, of which there is one.
    fn __construct(
        this: &Object,
        #[default(0, "Ev::FLAG_AUTO")] _flags: i64,
        #[default(null)] data: &Value,
    ) -> Result<()> {
        this.state_mut::<Self>().reactor = Some(Rc::new(RefCell::new(Reactor::new().map_err(failure)?)));
        this.set(DATA, data.clone());
        Ok(())
    }

    #[php(returns = "EvLoop")]
    fn default_loop(vm: &mut Vm) -> Result<Object> {
        default_loop(vm)
    }

    fn run(vm: &mut Vm, this: &Object, #[default(0)] flags: i64) -> Result<()> {
        let reactor = reactor_of(this)?;
        this.state_mut::<Self>().breaking = 0;
        count(this, DEPTH, 1);
        let mut outcome = turn(vm, this, &reactor, flags & RUN_NOWAIT == 0);
        while outcome.is_ok()
            && flags & (RUN_ONCE | RUN_NOWAIT) == 0
            && this.state::<Self>().breaking == 0
            && reactor.borrow().alive > 0
        {
            outcome = turn(vm, this, &reactor, true);
        }
        count(this, DEPTH, -1);
        this.state_mut::<Self>().breaking &= BREAK_ALL;
        outcome
    }

    fn stop(this: &Object, #[default(BREAK_ONE, "Ev::BREAK_ONE")] how: i64) {
        this.state_mut::<Self>().breaking = how;
    }

    fn invoke_pending(vm: &mut Vm, this: &Object) -> Result<()> {
        dispatch(vm, &reactor_of(this)?)
    }

    fn now(this: &Object) -> Result<f64> {
        Ok(wall_clock() - (hathi_vm::clock::now() - reactor_of(this)?.borrow().now).as_secs_f64())
    }

    fn now_update(this: &Object) -> Result<()> {
        reactor_of(this).map(|reactor| reactor.borrow_mut().now = hathi_vm::clock::now())
    }

    /// A loop notices `pcntl_fork` by itself; this only does at once what its next turn would.
    fn loop_fork(this: &Object) -> Result<()> {
        reactor_of(this)?.borrow_mut().patience().map(drop).map_err(failure)
    }

    fn backend(_this: &Object) -> i64 {
        BACKEND_EPOLL
    }

    #[php(returns = "EvIo")]
    fn io(
        vm: &mut Vm,
        this: &Object,
        fd: &Resource,
        events: i64,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvIo")?;
        watchers::watch_stream(vm, &watcher, Setup { owner: this, callback, data, priority }, fd, events)
            .map(|()| watcher)
    }

    #[php(returns = "EvTimer")]
    fn timer(
        vm: &mut Vm,
        this: &Object,
        after: f64,
        repeat: f64,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvTimer")?;
        watchers::watch_time(&watcher, Setup { owner: this, callback, data, priority }, after, repeat).map(|()| watcher)
    }

    #[php(returns = "EvSignal")]
    fn signal(
        vm: &mut Vm,
        this: &Object,
        signum: i64,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvSignal")?;
        watchers::watch_signal(&watcher, Setup { owner: this, callback, data, priority }, signum).map(|()| watcher)
    }

    #[php(returns = "EvPeriodic")]
    #[allow(clippy::too_many_arguments)]
    fn periodic(
        vm: &mut Vm,
        this: &Object,
        offset: f64,
        interval: f64,
        reschedule_cb: Option<Callable>,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvPeriodic")?;
        crate::periodic::watch(
            vm,
            &watcher,
            Setup { owner: this, callback, data, priority },
            offset,
            interval,
            reschedule_cb,
        )
        .map(|()| watcher)
    }

    #[php(returns = "EvChild")]
    fn child(
        vm: &mut Vm,
        this: &Object,
        pid: i64,
        trace: bool,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvChild")?;
        crate::children::watch(vm, &watcher, Setup { owner: this, callback, data, priority }, pid, trace)
            .map(|()| watcher)
    }

    #[php(returns = "EvStat")]
    fn stat(
        vm: &mut Vm,
        this: &Object,
        path: &Str,
        interval: f64,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvStat")?;
        crate::files::watch(vm, &watcher, Setup { owner: this, callback, data, priority }, path, interval)
            .map(|()| watcher)
    }

    #[php(returns = "EvIdle")]
    fn idle(
        vm: &mut Vm,
        this: &Object,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvIdle")?;
        Setup { owner: this, callback, data, priority }.apply(&watcher, Trigger::Phase(IDLE)).map(|()| watcher)
    }

    #[php(returns = "EvPrepare")]
    fn prepare(
        vm: &mut Vm,
        this: &Object,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvPrepare")?;
        Setup { owner: this, callback, data, priority }.apply(&watcher, Trigger::Phase(PREPARE)).map(|()| watcher)
    }

    #[php(returns = "EvCheck")]
    fn check(
        vm: &mut Vm,
        this: &Object,
        callback: Callable,
        #[default(null)] data: &Value,
        #[default(0)] priority: i64,
    ) -> Result<Object> {
        let watcher = watchers::create(vm, "EvCheck")?;
        Setup { owner: this, callback, data, priority }.apply(&watcher, Trigger::Phase(CHECK)).map(|()| watcher)
    }
}

struct Ev;

#[php_class(final, stateless)]
impl Ev {
    const FLAG_AUTO: i64 = 0;
    const RUN_NOWAIT: i64 = RUN_NOWAIT;
    const RUN_ONCE: i64 = RUN_ONCE;
    const BREAK_CANCEL: i64 = 0;
    const BREAK_ONE: i64 = BREAK_ONE;
    const BREAK_ALL: i64 = BREAK_ALL;
    const MINPRI: i64 = -2;
    const MAXPRI: i64 = 2;
    const READ: i64 = READ;
    const WRITE: i64 = WRITE;
    const TIMER: i64 = TIMER;
    const SIGNAL: i64 = SIGNAL;
    const PERIODIC: i64 = crate::PERIODIC;
    const CHILD: i64 = crate::CHILD;
    const STAT: i64 = crate::STAT;
    const IDLE: i64 = IDLE;
    const PREPARE: i64 = PREPARE;
    const CHECK: i64 = CHECK;
    const BACKEND_EPOLL: i64 = BACKEND_EPOLL;

    fn run(vm: &mut Vm, #[default(0)] flags: i64) -> Result<()> {
        default_loop(vm).and_then(|main| Loop::run(vm, &main, flags))
    }

    fn stop(vm: &mut Vm, #[default(BREAK_ONE, "Ev::BREAK_ONE")] how: i64) -> Result<()> {
        default_loop(vm).map(|main| Loop::stop(&main, how))
    }

    fn now(vm: &mut Vm) -> Result<f64> {
        Loop::now(&default_loop(vm)?)
    }

    fn now_update(vm: &mut Vm) -> Result<()> {
        Loop::now_update(&default_loop(vm)?)
    }

    fn time() -> f64 {
        wall_clock()
    }

    fn iteration(vm: &mut Vm) -> Result<Value> {
        Ok(default_loop(vm)?.get(ITERATION))
    }

    fn depth(vm: &mut Vm) -> Result<Value> {
        Ok(default_loop(vm)?.get(DEPTH))
    }

    #[php(alias = "supportedBackends, recommendedBackends")]
    fn backend() -> i64 {
        BACKEND_EPOLL
    }
}

php_exports! {
    classes: Ev, Loop;
}
