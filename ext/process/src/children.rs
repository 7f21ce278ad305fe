//! Making processes, replacing this one, and waiting for them.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hathi_vm::prelude::*;
use nix::errno::Errno;

use crate::waiting::Details;
use crate::{LastErrors, describe, pcntl};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// A number that changes in the child of each fork.
pub fn forks() -> usize {
    FORKS.load(Relaxed)
}

#[php_function]
fn pcntl_fork(vm: &mut Vm) -> Result<i64> {
    vm.flush_output()?;
    // SAFETY: the heap belongs to this thread. The compiler's thread shares no lock with it for long, and starts anew in the child.
    match pcntl(vm, Errno::result(unsafe { libc::fork() })) {
        Ok(0) => {
            crate::signals::after_fork();
            FORKS.fetch_add(1, Relaxed);
            Ok(0)
        }
        Ok(child) => Ok(child.into()),
        Err(error) => vm.warning(format!("Error {}: {}", error as i32, describe(error))).map(|()| -1),
    }
}

fn usage_array(usage: &libc::rusage) -> Array {
    Array::from_iter([
        ("ru_oublock", usage.ru_oublock),
        ("ru_inblock", usage.ru_inblock),
        ("ru_msgsnd", usage.ru_msgsnd),
        ("ru_msgrcv", usage.ru_msgrcv),
        ("ru_maxrss", usage.ru_maxrss),
        ("ru_ixrss", usage.ru_ixrss),
        ("ru_idrss", usage.ru_idrss),
        ("ru_minflt", usage.ru_minflt),
        ("ru_majflt", usage.ru_majflt),
        ("ru_nsignals", usage.ru_nsignals),
        ("ru_nvcsw", usage.ru_nvcsw),
        ("ru_nivcsw", usage.ru_nivcsw),
        ("ru_nswap", usage.ru_nswap),
        ("ru_utime.tv_usec", usage.ru_utime.tv_usec),
        ("ru_utime.tv_sec", usage.ru_utime.tv_sec),
        ("ru_stime.tv_usec", usage.ru_stime.tv_usec),
        ("ru_stime.tv_sec", usage.ru_stime.tv_sec),
    ])
}

#[php_function]
fn pcntl_waitpid(
    vm: &mut Vm,
    process_id: i64,
    status: &Ref,
    #[default(0)] flags: i64,
    #[default([])] resource_usage: Option<&Ref>,
) -> Result<i64> {
    vm.flush_output()?;
    let mut code = vm.to_int(&status.get())? as i32;
    // SAFETY: both results are places of the right types, and zeros are a valid `rusage`.
    let (outcome, usage) = unsafe {
        let mut usage = std::mem::zeroed();
        (Errno::result(libc::wait4(process_id as _, &mut code, flags as _, &mut usage)), usage)
    };
    let child = pcntl(vm, outcome).unwrap_or(-1);
    resource_usage
        .map_or(Ok(()), |variable| vm.assign(variable, if child > 0 { usage_array(&usage) } else { Array::new() }))?;
    vm.assign(status, code).map(|()| child.into())
}

#[php_function]
fn pcntl_wait(
    vm: &mut Vm,
    status: &Ref,
    #[default(0)] flags: i64,
    #[default([])] resource_usage: Option<&Ref>,
) -> Result<i64> {
    pcntl_waitpid(vm, -1, status, flags, resource_usage)
}

#[php_function]
fn pcntl_waitid(
    vm: &mut Vm,
    #[default(0, "P_ALL")] idtype: i64,
    #[default(null)] id: Option<i64>,
    #[default([])] info: Option<&Ref>,
    #[default(4, "WEXITED")] flags: i64,
    #[default([])] resource_usage: Option<&Ref>,
) -> Result<bool> {
    vm.flush_output()?;
    // SAFETY: both results are places of the right types, for which zeros are valid. Only the system call gives the usage.
    let (outcome, found, usage) = unsafe {
        let (mut found, mut usage): (libc::siginfo_t, libc::rusage) = std::mem::zeroed();
        (
            Errno::result(libc::syscall(
                libc::SYS_waitid,
                idtype,
                id.unwrap_or(0),
                &raw mut found,
                flags,
                &raw mut usage,
            )),
            found,
            usage,
        )
    };
    if pcntl(vm, outcome).is_err() {
        return Ok(false);
    }
    resource_usage.map_or(Ok(()), |variable| vm.assign(variable, usage_array(&usage)))?;
    info.filter(|_| found.si_signo != 0)
        .map_or(Ok(()), |info| vm.assign(info, Details::of(&found).to_array()))
        .map(|()| true)
}

macro_rules! decoders {
    ($($name:ident = $decode:ident -> $result:ty, $declared:literal;)*) => {$(
        #[php_function(pure, returns = $declared)]
        fn $name(status: i64) -> $result {
            libc::$decode(status as i32).into()
        }
    )*};
}

decoders! {
    pcntl_wifexited = WIFEXITED -> bool, "bool";
    pcntl_wifstopped = WIFSTOPPED -> bool, "bool";
    pcntl_wifsignaled = WIFSIGNALED -> bool, "bool";
    pcntl_wifcontinued = WIFCONTINUED -> bool, "bool";
    pcntl_wexitstatus = WEXITSTATUS -> i64, "int|false";
    pcntl_wtermsig = WTERMSIG -> i64, "int|false";
    pcntl_wstopsig = WSTOPSIG -> i64, "int|false";
}

#[php_function(returns = "false")]
fn pcntl_exec(
    vm: &mut Vm,
    call: &Call,
    path: &[u8],
    #[default([])] args: &Array,
    #[default([])] env_vars: &Array,
) -> Result<bool> {
    let c_string = |position, what: &str, text: &[u8]| {
        CString::new(text).map_err(|_| {
            Error::argument(
                position,
                format!("{what}must not contain {}null bytes", if what.is_empty() { "any " } else { "" }),
            )
        })
    };
    let (mut arguments, mut variables) = (vec![c_string(1, "", path)?], Vec::new());
    for argument in args.values() {
        arguments.push(c_string(2, "individual argument ", &vm.to_str(&argument.deref_value())?)?);
    }
    for (name, value) in &if call.argument(2).is_undef() { hathi_ext_files::environment(vm) } else { env_vars.clone() }
    {
        let value = c_string(3, "value for environment variable ", &vm.to_str(&value.deref_value())?)?;
        variables.push(c_string(
            3,
            "name for environment variable ",
            &[&name.into_str()[..], b"=", value.as_bytes()].concat(),
        )?);
    }
    vm.flush_output()?;
    let Err(error) = pcntl(vm, nix::unistd::execve(&arguments[0], &arguments, &variables));
    vm.warning(format!("Error has occurred: (errno {}) {}", error as i32, describe(error))).map(|()| false)
}

#[php_function]
fn pcntl_get_last_error(vm: &mut Vm) -> i64 {
    vm.state::<LastErrors>().pcntl.into()
}

macro_rules! exports {
    ($($name:ident)*; $($shown:ident = $error:ident)*) => {
        php_exports! {
            functions: pcntl_fork, pcntl_waitpid, pcntl_wait, pcntl_waitid, pcntl_wifexited, pcntl_wifstopped, pcntl_wifsignaled,
                pcntl_wifcontinued, pcntl_wexitstatus, pcntl_wtermsig, pcntl_wstopsig, pcntl_exec, pcntl_get_last_error,
                pcntl_errno = pcntl_get_last_error, pcntl_strerror = crate::strerror;
            constants: $($name = libc::$name as i64,)* $($shown = libc::$error as i64),*;
        }
    };
}

exports! {
    WNOHANG WUNTRACED WCONTINUED WEXITED WSTOPPED WNOWAIT P_ALL P_PID P_PGID P_PIDFD;
    PCNTL_EINTR = EINTR PCNTL_ECHILD = ECHILD PCNTL_EINVAL = EINVAL PCNTL_EAGAIN = EAGAIN PCNTL_ESRCH = ESRCH
    PCNTL_EACCES = EACCES PCNTL_EPERM = EPERM PCNTL_ENOMEM = ENOMEM PCNTL_E2BIG = E2BIG PCNTL_EFAULT = EFAULT PCNTL_EIO = EIO
    PCNTL_EISDIR = EISDIR PCNTL_ELIBBAD = ELIBBAD PCNTL_ELOOP = ELOOP PCNTL_EMFILE = EMFILE PCNTL_ENAMETOOLONG = ENAMETOOLONG
    PCNTL_ENFILE = ENFILE PCNTL_ENOENT = ENOENT PCNTL_ENOEXEC = ENOEXEC PCNTL_ENOTDIR = ENOTDIR PCNTL_ETXTBSY = ETXTBSY
    PCNTL_ENOSPC = ENOSPC PCNTL_EUSERS = EUSERS
}
