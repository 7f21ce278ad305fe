//! The limits of the process and of the system, and the time used.
#![allow(unsafe_code)]

use hathi_vm::prelude::*;
use nix::errno::Errno;

use crate::posix;

const RESOURCES: [(&str, i64); 10] = [
    ("core", libc::RLIMIT_CORE as i64),
    ("data", libc::RLIMIT_DATA as i64),
    ("stack", libc::RLIMIT_STACK as i64),
    ("totalmem", libc::RLIMIT_AS as i64),
    ("rss", libc::RLIMIT_RSS as i64),
    ("maxproc", libc::RLIMIT_NPROC as i64),
    ("memlock", libc::RLIMIT_MEMLOCK as i64),
    ("cpu", libc::RLIMIT_CPU as i64),
    ("filesize", libc::RLIMIT_FSIZE as i64),
    ("openfiles", libc::RLIMIT_NOFILE as i64),
];

/// The soft limit and the hard one.
fn limits(resource: i64) -> nix::Result<[Value; 2]> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the result is a place of the right type.
    Errno::result(unsafe { libc::getrlimit(resource as _, &mut limit) })?;
    Ok([limit.rlim_cur, limit.rlim_max]
        .map(|limit| if limit == libc::RLIM_INFINITY { "unlimited".into() } else { Value::int(limit as i64) }))
}

#[php_function(or_false)]
fn posix_getrlimit(vm: &mut Vm, #[default(null)] resource: Option<i64>) -> Option<Array> {
    if let Some(resource) = resource {
        return posix(vm, limits(resource)).map(Array::from_iter);
    }
    let mut all = Array::new();
    for (name, resource) in RESOURCES {
        ["soft", "hard"]
            .into_iter()
            .zip(posix(vm, limits(resource))?)
            .for_each(|(kind, limit)| all.set(&*format!("{kind} {name}"), limit));
    }
    Some(all)
}

#[php_function]
fn posix_setrlimit(vm: &mut Vm, resource: i64, soft_limit: i64, hard_limit: i64) -> Result<bool> {
    if let Some(index) = [soft_limit, hard_limit].iter().position(|&limit| limit < -1) {
        return Err(Error::argument(index + 2, "must be greater or equal to -1"));
    } else if hard_limit > -1 && soft_limit > hard_limit {
        return Err(Error::argument(2, format!("must be lower or equal to {hard_limit}")));
    }
    let limit = libc::rlimit { rlim_cur: soft_limit as _, rlim_max: hard_limit as _ };
    // SAFETY: the limit is only read.
    Ok(posix(vm, Errno::result(unsafe { libc::setrlimit(resource as _, &limit) })).is_some())
}

#[php_function]
pub fn posix_sysconf(conf_id: i64) -> i64 {
    // SAFETY: it takes any number.
    unsafe { libc::sysconf(conf_id as i32) }
}

#[php_function(returns = "array|false")]
fn posix_times() -> Array {
    let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: the result is a place of the right type.
    let ticks = unsafe { libc::times(&mut times) };
    Array::from_iter([
        ("ticks", ticks),
        ("utime", times.tms_utime),
        ("stime", times.tms_stime),
        ("cutime", times.tms_cutime),
        ("cstime", times.tms_cstime),
    ])
}

macro_rules! exports {
    ($($shown:ident = $name:ident)*) => {
        php_exports! {
            functions: posix_getrlimit, posix_setrlimit, posix_sysconf, posix_times;
            constants: POSIX_RLIMIT_INFINITY = -1 $(, $shown = libc::$name as i64)*;
        }
    };
}

exports! {
    POSIX_RLIMIT_AS = RLIMIT_AS POSIX_RLIMIT_CORE = RLIMIT_CORE POSIX_RLIMIT_CPU = RLIMIT_CPU POSIX_RLIMIT_DATA = RLIMIT_DATA
    POSIX_RLIMIT_FSIZE = RLIMIT_FSIZE POSIX_RLIMIT_LOCKS = RLIMIT_LOCKS POSIX_RLIMIT_MEMLOCK = RLIMIT_MEMLOCK
    POSIX_RLIMIT_MSGQUEUE = RLIMIT_MSGQUEUE POSIX_RLIMIT_NICE = RLIMIT_NICE POSIX_RLIMIT_NOFILE = RLIMIT_NOFILE
    POSIX_RLIMIT_NPROC = RLIMIT_NPROC POSIX_RLIMIT_RSS = RLIMIT_RSS POSIX_RLIMIT_RTPRIO = RLIMIT_RTPRIO
    POSIX_RLIMIT_RTTIME = RLIMIT_RTTIME POSIX_RLIMIT_SIGPENDING = RLIMIT_SIGPENDING POSIX_RLIMIT_STACK = RLIMIT_STACK
    POSIX_SC_ARG_MAX = _SC_ARG_MAX POSIX_SC_CHILD_MAX = _SC_CHILD_MAX POSIX_SC_CLK_TCK = _SC_CLK_TCK POSIX_SC_OPEN_MAX = _SC_OPEN_MAX
    POSIX_SC_PAGESIZE = _SC_PAGESIZE POSIX_SC_NPROCESSORS_CONF = _SC_NPROCESSORS_CONF POSIX_SC_NPROCESSORS_ONLN = _SC_NPROCESSORS_ONLN
}
