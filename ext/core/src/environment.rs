//! The process and the machine.

use hathi_vm::prelude::*;

#[php_function(returns = "int|false")]
fn getmypid() -> i64 {
    std::process::id().into()
}

#[php_function(returns = "string|false")]
fn gethostname() -> Vec<u8> {
    rustix::system::uname().nodename().to_bytes().into()
}

#[php_function]
fn php_uname(#[default("a")] mode: &[u8]) -> Result<Vec<u8>> {
    let system = rustix::system::uname();
    let parts = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()]
        .map(|part| part.to_bytes());
    match mode {
        b"a" => Ok(parts.join(&b' ')),
        [letter] => match b"snrvm".iter().position(|known| known == letter) {
            Some(index) => Ok(parts[index].into()),
            None => Err(Error::argument(1, r#"must be one of "a", "m", "n", "r", "s", or "v""#)),
        },
        _ => Err(Error::argument(1, "must be a single character")),
    }
}

#[php_function(or_false)]
fn getrusage(#[default(0)] mode: i64) -> Option<Array> {
    use nix::sys::resource::{UsageWho, getrusage};
    let usage = getrusage(if mode == 1 { UsageWho::RUSAGE_CHILDREN } else { UsageWho::RUSAGE_SELF }).ok()?;
    let (user, system) = (usage.user_time(), usage.system_time());
    Some(Array::from_iter([
        ("ru_oublock", usage.block_writes()),
        ("ru_inblock", usage.block_reads()),
        ("ru_msgsnd", usage.ipc_sends()),
        ("ru_msgrcv", usage.ipc_receives()),
        ("ru_maxrss", usage.max_rss()),
        ("ru_ixrss", usage.shared_integral()),
        ("ru_idrss", usage.unshared_data_integral()),
        ("ru_minflt", usage.minor_page_faults()),
        ("ru_majflt", usage.major_page_faults()),
        ("ru_nsignals", usage.signals()),
        ("ru_nvcsw", usage.voluntary_context_switches()),
        ("ru_nivcsw", usage.involuntary_context_switches()),
        ("ru_nswap", usage.full_swaps()),
        ("ru_utime.tv_usec", user.tv_usec() as _),
        ("ru_utime.tv_sec", user.tv_sec()),
        ("ru_stime.tv_usec", system.tv_usec() as _),
        ("ru_stime.tv_sec", system.tv_sec()),
    ]))
}

#[php_function(or_false)]
fn sys_getloadavg() -> Option<Array> {
    let text = std::fs::read("/proc/loadavg").ok()?;
    Some(text.split(|&byte| byte == b' ').take(3).map(|load| Value::float(hathi_ops::str_to_float(load))).collect())
}

#[php_function]
fn proc_nice(vm: &mut Vm, priority: i64) -> Result<bool> {
    let is_done = rustix::process::nice(priority as i32).is_ok();
    if is_done {
        Ok(true)
    } else {
        vm.warning("Only a super user may attempt to increase the priority of a process").map(|()| false)
    }
}

/// Hathi puts no limit on running time, so it can grant only that.
#[php_function]
fn set_time_limit(seconds: i64) -> bool {
    seconds <= 0
}

php_exports! {
    functions: getrusage, sys_getloadavg, proc_nice, set_time_limit, getmypid, gethostname, php_uname;
}
