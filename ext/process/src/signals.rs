//! Signal handlers.
//!
//! The system's handler only puts a signal in a queue, and asks for the VM's attention. The program's handlers run
//! later: at the next safepoint if signals are asynchronous, and otherwise when the program dispatches them.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicUsize};

use hathi_vm::prelude::hathi_heap::{Interrupt, Interrupter};
use hathi_vm::prelude::*;
use nix::errno::Errno;

use crate::waiting::{Details, FIELDS};

const SIG_DFL: i64 = 0;
const SIG_IGN: i64 = 1;
pub const LAST_SIGNAL: i64 = 64;
/// Signals that arrive while this many wait are lost.
const CAPACITY: usize = 256;

// Signals belong to the process, so this state does too.
static QUEUE: [[AtomicI64; FIELDS]; CAPACITY] = [const { [const { AtomicI64::new(0) }; FIELDS] }; CAPACITY];
static WRITTEN: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);
static IS_ASYNCHRONOUS: AtomicBool = AtomicBool::new(false);
static INTERRUPTER: AtomicPtr<Interrupter> = AtomicPtr::new(std::ptr::null_mut());
static THREAD: AtomicUsize = AtomicUsize::new(0);
/// For each signal that an event loop watches, the descriptor that wakes the loop.
static WAKERS: [AtomicI32; LAST_SIGNAL as usize + 1] = [const { AtomicI32::new(-1) }; LAST_SIGNAL as usize + 1];

#[derive(Default)]
struct Handlers {
    /// By signal.
    chosen: Array,
    is_dispatching: bool,
}

extern "C" fn receive(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    let saved = Errno::last_raw();
    // SAFETY: the system passes a valid `info`, the interrupter is never freed, and these calls are safe in a handler.
    unsafe {
        if let waker @ 0.. = WAKERS[signal as usize].load(SeqCst) {
            libc::write(waker, [signal as u8].as_ptr().cast(), 1);
        } else {
            if let Ok(slot) = WRITTEN
                .fetch_update(SeqCst, SeqCst, |written| (written - READ.load(SeqCst) < CAPACITY).then_some(written + 1))
            {
                // The first field, the signal's number, marks the entry as whole.
                QUEUE[slot % CAPACITY]
                    .iter()
                    .zip(Details::of(&*info).0)
                    .rev()
                    .for_each(|(field, value)| field.store(value, SeqCst));
            }
            INTERRUPTER.load(SeqCst).as_ref().inspect(|interrupter| interrupter.raise(Interrupt::Event));
            // Another thread took the signal, so the program's own must be woken.
            if libc::pthread_self() as usize != THREAD.load(SeqCst) {
                libc::pthread_kill(THREAD.load(SeqCst) as _, WAKE);
            }
        }
    }
    Errno::set_raw(saved);
}

/// A signal that only ends a wait.
const WAKE: i32 = libc::SIGURG;

fn install(signal: i32, action: usize, restarts: bool) -> nix::Result<()> {
    // SAFETY: the structure is valid when zeroed, and `action` is `SIG_DFL`, `SIG_IGN` or `receive`.
    Errno::result(unsafe {
        let mut new: libc::sigaction = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) =
            (action, libc::SA_SIGINFO | libc::SA_ONSTACK | if restarts { libc::SA_RESTART } else { 0 });
        libc::sigfillset(&mut new.sa_mask);
        libc::sigaction(signal, &new, std::ptr::null_mut())
    })
    .map(drop)
}

/// Has each arrival of a signal write its number to a descriptor, or with `None` restores its default.
pub fn redirect(signal: i32, waker: Option<std::os::fd::RawFd>) -> nix::Result<()> {
    WAKERS.get(signal as usize).ok_or(Errno::EINVAL)?.store(waker.unwrap_or(-1), SeqCst);
    install(signal, waker.map_or(libc::SIG_DFL, |_| receive as *const () as usize), true)
}

/// Restores a signal's default, unless it has been redirected elsewhere since.
pub fn release(signal: i32, waker: std::os::fd::RawFd) {
    if WAKERS.get(signal as usize).is_some_and(|current| current.load(SeqCst) == waker) {
        redirect(signal, None).ok();
    }
}

/// A child does not handle what was sent to its parent.
pub fn after_fork() {
    while take().is_some() {}
}

fn take() -> Option<Details> {
    let entry = &QUEUE[READ.load(SeqCst) % CAPACITY];
    let details = Details(std::array::from_fn(|field| entry[field].load(SeqCst)));
    (details.0[0] != 0).then(|| {
        entry[0].store(0, SeqCst);
        READ.fetch_add(1, SeqCst);
        details
    })
}

#[php_function]
fn pcntl_signal_dispatch(vm: &mut Vm) -> Result<bool> {
    if std::mem::replace(&mut vm.state::<Handlers>().is_dispatching, true) {
        return Ok(true);
    }
    let outcome = std::iter::from_fn(take).try_for_each(|details| {
        let handler = vm
            .state::<Handlers>()
            .chosen
            .get(details.0[0])
            .map(Value::from)
            .filter(|handler| handler.as_int().is_none());
        let Some(Ok(handler)) = handler.map(|handler| vm.callable(&handler)).transpose()? else { return Ok(()) };
        vm.call(&handler, [details.0[0].into(), details.to_array().into()]).map(drop)
    });
    vm.state::<Handlers>().is_dispatching = false;
    outcome.map(|()| true)
}

fn dispatch_if_asynchronous(vm: &mut Vm) -> Result<()> {
    if IS_ASYNCHRONOUS.load(SeqCst) { pcntl_signal_dispatch(vm).map(drop) } else { Ok(()) }
}

/// Connects the queue to this VM.
fn prepare(vm: &mut Vm) -> Result<()> {
    if nix::unistd::gettid() != nix::unistd::getpid() {
        return Err(Error::error("Signals can be handled only on the main thread"));
    }
    // SAFETY: the main thread lives as long as the process.
    unsafe {
        if INTERRUPTER.load(SeqCst).is_null() {
            INTERRUPTER.store(Box::leak(Box::new(Interrupter::for_this_thread())), SeqCst);
        }
        THREAD.store(libc::pthread_self() as usize, SeqCst);
    }
    vm.observers.event_handlers.push(dispatch_if_asynchronous);
    if let Some(dispatch) = vm.find_function(b"pcntl_signal_dispatch") {
        vm.tick_functions.push((Callable::of_static(dispatch, None), Array::new()));
    }
    Ok(())
}

#[php_function]
fn pcntl_signal(
    vm: &mut Vm,
    call: &Call,
    signal: i64,
    #[ty("")] handler: &Value,
    #[default(true)] restart_syscalls: bool,
) -> Result<bool> {
    if !(1..=LAST_SIGNAL).contains(&signal) {
        return Err(Error::argument(
            1,
            if signal < 1 {
                "must be greater than or equal to 1".into()
            } else {
                format!("must be less than or equal to {LAST_SIGNAL}")
            },
        ));
    }
    let action = match handler.as_int() {
        Some(SIG_DFL) => libc::SIG_DFL,
        Some(SIG_IGN) => libc::SIG_IGN,
        Some(_) => return Err(Error::argument(2, "must be either SIG_DFL or SIG_IGN when an integer value is given")),
        None if vm.callable(handler)?.is_ok() => receive as *const () as usize,
        None => {
            return Err(Error::argument_type(
                2,
                format!("must be of type callable|int, {} given", vm.value_name(handler)),
            ));
        }
    };
    if vm.state::<Handlers>().chosen.is_empty() {
        prepare(vm)?;
    }
    // An alarm is meant to cut a call short.
    let restarts = restart_syscalls && !(signal == libc::SIGALRM.into() && call.argument(2).is_undef());
    WAKERS[signal as usize].store(-1, SeqCst);
    install(signal as i32, action, restarts)
        .map_err(|_| Error::fatal(format!("Error installing signal handler for {signal}")))?;
    crate::waiting::unblock(signal as i32);
    vm.state::<Handlers>().chosen.set(signal, handler.clone());
    Ok(true)
}

#[php_function(returns = "")]
fn pcntl_signal_get_handler(vm: &mut Vm, signal: i64) -> Result<Value> {
    let signal: i64 = crate::bounded(1, signal, 1, LAST_SIGNAL)?;
    Ok(vm.state::<Handlers>().chosen.get(signal).map_or(SIG_DFL.into(), Value::from))
}

#[php_function]
fn pcntl_async_signals(#[default(null)] enable: Option<bool>) -> bool {
    enable.map_or_else(|| IS_ASYNCHRONOUS.load(SeqCst), |enable| IS_ASYNCHRONOUS.swap(enable, SeqCst))
}

#[php_function]
fn pcntl_alarm(seconds: i64) -> i64 {
    match seconds as u32 {
        0 => nix::unistd::alarm::cancel(),
        seconds => nix::unistd::alarm::set(seconds),
    }
    .map_or(0, i64::from)
}

macro_rules! exports {
    ($($name:ident)*) => {
        php_exports! {
            functions: pcntl_signal, pcntl_signal_dispatch, pcntl_signal_get_handler, pcntl_async_signals, pcntl_alarm;
            constants: SIG_DFL, SIG_IGN, SIG_ERR = -1, SIGRTMIN = 34, SIGRTMAX = LAST_SIGNAL, SIGCLD = libc::SIGCHLD as i64,
                SIGBABY = libc::SIGSYS as i64 $(, $name = libc::$name as i64)*;
        }
    };
}

exports! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM
    SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGPOLL SIGIO
    SIGPWR SIGSYS SIG_BLOCK SIG_UNBLOCK SIG_SETMASK SI_USER SI_KERNEL SI_QUEUE SI_TIMER SI_MESGQ SI_ASYNCIO SI_SIGIO SI_TKILL
    CLD_EXITED CLD_KILLED CLD_DUMPED CLD_TRAPPED CLD_STOPPED CLD_CONTINUED
}
