//! Blocking signals, and waiting for them.
#![allow(unsafe_code)]

use hathi_vm::prelude::*;
use nix::errno::Errno;

use crate::signals::LAST_SIGNAL;
use crate::{bounded, describe, pcntl};

pub const FIELDS: usize = 8;
const NAMES: [&str; FIELDS] = ["signo", "errno", "code", "status", "utime", "stime", "pid", "uid"];

/// What the system says about a signal.
pub struct Details(pub [i64; FIELDS]);

impl Details {
    pub fn of(info: &libc::siginfo_t) -> Self {
        // SAFETY: the fields are plain numbers, whichever member of the union is in use.
        let (status, user, system, process, owner) =
            unsafe { (info.si_status(), info.si_utime(), info.si_stime(), info.si_pid(), info.si_uid()) };
        Self([
            info.si_signo.into(),
            info.si_errno.into(),
            info.si_code.into(),
            status.into(),
            user,
            system,
            process.into(),
            owner.into(),
        ])
    }

    pub fn to_array(&self) -> Array {
        let shown = match self.0[0] as i32 {
            libc::SIGCHLD => 3..FIELDS,
            libc::SIGUSR1 | libc::SIGUSR2 | 34.. => 6..FIELDS,
            _ => 0..0,
        };
        (0..3).chain(shown).map(|field| (NAMES[field], self.0[field])).collect()
    }
}

fn set_of(signals: impl IntoIterator<Item = i32>) -> libc::sigset_t {
    // SAFETY: the set is emptied first, and a bad number is refused.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// Changes the mask, and gives the signals that were blocked.
fn mask(how: i32, set: &libc::sigset_t) -> Vec<i32> {
    let mut old = set_of([]);
    // SAFETY: both sets are valid.
    unsafe {
        libc::pthread_sigmask(how, set, &mut old);
        (1..=LAST_SIGNAL as i32).filter(|&signal| libc::sigismember(&old, signal) == 1).collect()
    }
}

pub fn unblock(signal: i32) {
    mask(libc::SIG_UNBLOCK, &set_of([signal]));
}

fn given_set(vm: &Vm, position: usize, signals: &Array, may_be_empty: bool) -> Result<libc::sigset_t> {
    if signals.is_empty() && !may_be_empty {
        return Err(Error::argument(position, "must not be empty"));
    }
    let number = |given: Value| {
        let number = given.as_int().or_else(|| Value::from(hathi_ops::numeric(given.as_str()?)?).as_int());
        let number = number.ok_or_else(|| {
            Error::argument_type(position, format!("signals must be of type int, {} given", vm.value_name(&given)))
        })?;
        bounded(position, number, 1, LAST_SIGNAL)
            .map_err(|_| Error::argument(position, format!("signals must be between 1 and {LAST_SIGNAL}")))
    };
    Ok(set_of(signals.values().map(|given| number(given.deref_value())).collect::<Result<Vec<i32>>>()?))
}

#[php_function]
fn pcntl_sigprocmask(
    vm: &mut Vm,
    mode: i64,
    signals: &Array,
    #[default(null)] old_signals: Option<&Ref>,
) -> Result<bool> {
    let how = [libc::SIG_BLOCK, libc::SIG_UNBLOCK, libc::SIG_SETMASK].into_iter().find(|&how| mode == how.into());
    let how = how.ok_or_else(|| Error::argument(1, "must be one of SIG_BLOCK, SIG_UNBLOCK, or SIG_SETMASK"))?;
    let old: Array =
        mask(how, &given_set(vm, 2, signals, how == libc::SIG_SETMASK)?).into_iter().map(Value::from).collect();
    old_signals.map_or(Ok(()), |variable| vm.assign(variable, old)).map(|()| true)
}

fn wait(vm: &mut Vm, set: libc::sigset_t, info: Option<&Ref>, patience: Option<libc::timespec>) -> Result<Option<i64>> {
    vm.flush_output()?;
    // SAFETY: the set and the time are valid, and zeros are a valid `siginfo_t`.
    let outcome = unsafe {
        let mut found = std::mem::zeroed();
        Errno::result(libc::sigtimedwait(
            &set,
            &mut found,
            patience.as_ref().map_or(std::ptr::null(), std::ptr::from_ref),
        ))
        .map(|_| Details::of(&found))
    };
    match outcome {
        Err(Errno::EINTR | Errno::EAGAIN) => Ok(None),
        Err(error) => {
            pcntl(vm, Err::<(), _>(error)).map_or_else(|error| vm.warning(describe(error)), Ok).map(|()| None)
        }
        Ok(details) => info.map_or(Ok(()), |info| vm.assign(info, details.to_array())).map(|()| Some(details.0[0])),
    }
}

#[php_function(or_false)]
fn pcntl_sigwaitinfo(vm: &mut Vm, signals: &Array, #[default([])] info: Option<&Ref>) -> Result<Option<i64>> {
    wait(vm, given_set(vm, 1, signals, false)?, info, None)
}

#[php_function(or_false)]
fn pcntl_sigtimedwait(
    vm: &mut Vm,
    signals: &Array,
    #[default([])] info: Option<&Ref>,
    #[default(0)] seconds: i64,
    #[default(0)] nanoseconds: i64,
) -> Result<Option<i64>> {
    let set = given_set(vm, 1, signals, false)?;
    match (seconds, nanoseconds) {
        (..0, _) => Err(Error::argument(3, "must be greater than or equal to 0")),
        (_, ..0 | 1_000_000_000..) => Err(Error::argument(4, "must be between 0 and 1e9")),
        (0, 0) => Err(Error::value_error(
            "pcntl_sigtimedwait(): At least one of argument #3 ($seconds) or argument #4 ($nanoseconds) must be greater than 0",
        )),
        _ => wait(vm, set, info, Some(libc::timespec { tv_sec: seconds, tv_nsec: nanoseconds })),
    }
}

php_exports! {
    functions: pcntl_sigprocmask, pcntl_sigwaitinfo, pcntl_sigtimedwait;
}
