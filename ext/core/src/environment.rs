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

/// What `cli_set_process_title` was last given.
#[derive(Default)]
struct Title(Str);

/// The system shows the first 15 bytes, as the process's name.
#[php_function]
fn cli_set_process_title(vm: &mut Vm, title: &Str) -> bool {
    vm.state::<Title>().0 = title.clone();
    std::fs::write("/proc/self/comm", title).is_ok()
}

#[php_function(returns = "?string")]
fn cli_get_process_title(vm: &mut Vm) -> Str {
    vm.state::<Title>().0.clone()
}

#[php_function]
fn dl(vm: &mut Vm, _extension_filename: &Str) -> Result<bool> {
    vm.warning("Dynamically loaded extensions aren't enabled").map(|()| false)
}

php_exports! {
    functions: getrusage, sys_getloadavg, proc_nice, cli_set_process_title, cli_get_process_title, dl, getmypid, gethostname, php_uname;
}
