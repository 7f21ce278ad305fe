//! The system's log, and small calls that belong to `standard`.
#![allow(unsafe_code)]

use std::ffi::CString;

use hathi_ext_files::path_argument;
use hathi_ops::c_string;
use hathi_vm::prelude::*;
use nix::errno::Errno;

use crate::describe;

/// The C library keeps a pointer to the prefix until the log is closed.
#[derive(Default)]
struct Log(Option<CString>);

impl Drop for Log {
    fn drop(&mut self) {
        if self.0.is_some() {
            // SAFETY: it has no preconditions.
            unsafe { libc::closelog() };
        }
    }
}

#[php_function(returns = "true")]
fn openlog(vm: &mut Vm, prefix: &[u8], flags: i64, facility: i64) -> bool {
    closelog(vm);
    // SAFETY: the prefix is kept until the log is closed.
    unsafe { libc::openlog(vm.state::<Log>().0.insert(c_string(prefix)).as_ptr(), flags as i32, facility as i32) };
    true
}

#[php_function(returns = "true")]
fn closelog(vm: &mut Vm) -> bool {
    *vm.state() = Log::default();
    true
}

#[php_function(returns = "true")]
fn syslog(priority: i64, message: &[u8]) -> bool {
    for line in message.split(|&byte| byte == b'\n') {
        let shown =
            |&byte: &u8| if byte.is_ascii_control() { format!("\\x{byte:02x}").into_bytes() } else { vec![byte] };
        let line = c_string(&line.iter().flat_map(shown).collect::<Vec<_>>());
        // SAFETY: the format takes the one C string that follows it.
        unsafe { libc::syslog(priority as i32, c"%s".as_ptr(), line.as_ptr()) };
    }
    true
}

#[php_function]
fn ftok(vm: &mut Vm, filename: &[u8], project_id: &[u8]) -> Result<i64> {
    if path_argument(1, filename)?.as_os_str().is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let &[project] = project_id else { return vm.warning("Project identifier is invalid").map(|()| -1) };
    // SAFETY: the name is a C string.
    let key = Errno::result(unsafe { libc::ftok(c_string(filename).as_ptr(), project.into()) });
    key.map_or_else(
        |error| vm.warning(format!("ftok() failed - {}", describe(error))).map(|()| -1),
        |key| Ok(key.into()),
    )
}

#[php_function]
fn chroot(vm: &mut Vm, directory: &[u8]) -> Result<bool> {
    let outcome = nix::unistd::chroot(path_argument(1, directory)?).and_then(|()| nix::unistd::chdir("/"));
    outcome.map_or_else(
        |error| vm.warning(format!("{} (errno {})", describe(error), error as i32)).map(|()| false),
        |()| Ok(true),
    )
}

macro_rules! exports {
    ($($name:ident)*) => {
        php_exports! {
            functions: openlog, closelog, syslog, ftok, chroot;
            constants: $($name = libc::$name as i64),*;
        }
    };
}

exports! {
    LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG LOG_KERN LOG_USER LOG_MAIL LOG_DAEMON LOG_AUTH
    LOG_SYSLOG LOG_LPR LOG_NEWS LOG_UUCP LOG_CRON LOG_AUTHPRIV LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5
    LOG_LOCAL6 LOG_LOCAL7 LOG_PID LOG_CONS LOG_ODELAY LOG_NDELAY LOG_NOWAIT LOG_PERROR
}
