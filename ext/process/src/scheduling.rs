//! Priorities, processors and namespaces.
#![allow(unsafe_code)]

use hathi_vm::prelude::*;
use nix::errno::Errno;
use nix::sched::{self, CloneFlags, CpuSet};
use nix::unistd::Pid;

use crate::{describe, pcntl};

fn refuse_priority<T>(vm: &mut Vm, error: Errno, mode_position: usize) -> Result<Option<T>> {
    let reason = match error {
        Errno::EINVAL => {
            return Err(Error::argument(mode_position, "must be one of PRIO_PGRP, PRIO_USER, or PRIO_PROCESS"));
        }
        Errno::ESRCH => "No process was located using the given parameters",
        Errno::EACCES => "Only a super user may attempt to increase the process priority",
        _ => {
            "A process was located, but neither its effective nor real user ID matched the effective user ID of the caller"
        }
    };
    vm.warning(format!("Error {}: {reason}", error as i32)).map(|()| None)
}

#[php_function(or_false)]
fn pcntl_getpriority(
    vm: &mut Vm,
    #[default(null)] process_id: Option<i64>,
    #[default(0, "PRIO_PROCESS")] mode: i64,
) -> Result<Option<i64>> {
    Errno::clear();
    // SAFETY: it takes any numbers.
    let priority = unsafe { libc::getpriority(mode as _, process_id.unwrap_or(0) as _) };
    pcntl(vm, if Errno::last_raw() == 0 { Ok(()) } else { Err(Errno::last()) })
        .map_or_else(|error| refuse_priority(vm, error, 2), |()| Ok(Some(priority.into())))
}

#[php_function]
fn pcntl_setpriority(
    vm: &mut Vm,
    priority: i64,
    #[default(null)] process_id: Option<i64>,
    #[default(0, "PRIO_PROCESS")] mode: i64,
) -> Result<bool> {
    // SAFETY: it takes any numbers.
    let outcome = Errno::result(unsafe { libc::setpriority(mode as _, process_id.unwrap_or(0) as _, priority as _) });
    Ok(pcntl(vm, outcome).map_or_else(|error| refuse_priority(vm, error, 3), |_| Ok(Some(())))?.is_some())
}

fn refuse_affinity<T>(vm: &mut Vm, error: Errno, process: i64) -> Result<Option<T>> {
    match error {
        Errno::ESRCH => Err(Error::argument(1, format!("invalid process ({process})"))),
        Errno::EINVAL => Err(Error::argument(2, "invalid cpu affinity mask size or unmapped cpu id(s)")),
        _ => vm.warning("Calling process not having the proper privileges").map(|()| None),
    }
}

#[php_function(or_false)]
fn pcntl_getcpuaffinity(vm: &mut Vm, #[default(null)] process_id: Option<i64>) -> Result<Option<Array>> {
    let process = process_id.unwrap_or(0);
    match pcntl(vm, sched::sched_getaffinity(Pid::from_raw(process as _))) {
        Ok(set) => Ok(Some((0..CpuSet::count()).filter(|&cpu| set.is_set(cpu) == Ok(true)).map(Value::from).collect())),
        Err(error) => refuse_affinity(vm, error, process),
    }
}

#[php_function]
fn pcntl_setcpuaffinity(
    vm: &mut Vm,
    #[default(null)] process_id: Option<i64>,
    #[default([])] cpu_ids: &Array,
) -> Result<bool> {
    if cpu_ids.is_empty() {
        return Err(Error::argument(2, "must not be empty"));
    }
    let (mut set, process, count) =
        (CpuSet::new(), process_id.unwrap_or(0), crate::limits::posix_sysconf(libc::_SC_NPROCESSORS_CONF.into()));
    for given in cpu_ids.values().map(|given| given.deref_value()) {
        let cpu = match given.view() {
            View::Int(cpu) => cpu,
            View::Str(text) => {
                text.to_string().parse().map_err(|_| Error::argument(2, format!("cpu id invalid value ({text})")))?
            }
            _ => {
                return Err(Error::argument_type(
                    2,
                    format!("value must be of type int|string, {} given", vm.value_name(&given)),
                ));
            }
        };
        let is_set = (0..count).contains(&cpu) && set.set(cpu as usize).is_ok();
        is_set
            .then_some(())
            .ok_or_else(|| Error::argument(2, format!("cpu id must be between 0 and {count} ({cpu})")))?;
    }
    let outcome = pcntl(vm, sched::sched_setaffinity(Pid::from_raw(process as _), &set));
    Ok(outcome.map_or_else(|error| refuse_affinity(vm, error, process), |()| Ok(Some(())))?.is_some())
}

#[php_function]
fn pcntl_getcpu() -> i64 {
    sched::sched_getcpu().map_or(-1, |cpu| cpu as i64)
}

#[php_function]
fn pcntl_unshare(vm: &mut Vm, flags: i64) -> Result<bool> {
    vm.stop_compiler_thread();
    match pcntl(vm, sched::unshare(CloneFlags::from_bits_retain(flags as _))) {
        Ok(()) => Ok(true),
        Err(Errno::EINVAL) => Err(Error::argument(
            1,
            "must be a combination of CLONE_* flags, or at least one flag is unsupported by the kernel",
        )),
        Err(error) => vm.warning(format!("Error {}: {}", error as i32, describe(error))).map(|()| false),
    }
}

php_exports! {
    functions: pcntl_getpriority, pcntl_setpriority, pcntl_getcpuaffinity, pcntl_setcpuaffinity, pcntl_getcpu, pcntl_unshare;
    constants: PRIO_PROCESS = 0, PRIO_PGRP = 1, PRIO_USER = 2, CLONE_NEWNS = libc::CLONE_NEWNS as i64,
        CLONE_NEWIPC = libc::CLONE_NEWIPC as i64, CLONE_NEWUTS = libc::CLONE_NEWUTS as i64, CLONE_NEWNET = libc::CLONE_NEWNET as i64,
        CLONE_NEWPID = libc::CLONE_NEWPID as i64, CLONE_NEWUSER = libc::CLONE_NEWUSER as i64,
        CLONE_NEWCGROUP = libc::CLONE_NEWCGROUP as i64;
}
