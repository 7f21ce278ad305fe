//! Processes, users and groups, by number and by name.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;

use hathi_vm::prelude::*;
use nix::errno::Errno;
use nix::unistd::{self, Gid, Group, Pid, Uid, User};

use crate::{LastErrors, bounded, posix};

macro_rules! getters {
    ($($name:ident = $get:ident),*) => {$(
        #[php_function]
        fn $name() -> i64 {
            unistd::$get().as_raw().into()
        }
    )*};
}

getters! {
    posix_getpid = getpid, posix_getppid = getppid, posix_getpgrp = getpgrp, posix_getuid = getuid, posix_geteuid = geteuid,
    posix_getgid = getgid, posix_getegid = getegid
}

macro_rules! setters {
    ($($name:ident($parameter:ident) = $set:ident),*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, $parameter: i64) -> bool {
            posix(vm, unistd::$set(($parameter as u32).into())).is_some()
        }
    )*};
}

setters!(
    posix_setuid(user_id) = setuid,
    posix_seteuid(user_id) = seteuid,
    posix_setgid(group_id) = setgid,
    posix_setegid(group_id) = setegid
);

fn process(position: usize, number: i64, least: i32) -> Result<Pid> {
    bounded(position, number, least.into(), i32::MAX.into()).map(Pid::from_raw)
}

#[php_function]
fn posix_kill(vm: &mut Vm, process_id: i64, signal: i64) -> Result<bool> {
    let process = process(1, process_id, i32::MIN)?;
    vm.flush_output()?;
    // SAFETY: it takes any numbers.
    Ok(posix(vm, Errno::result(unsafe { libc::kill(process.as_raw(), signal as i32) })).is_some())
}

#[php_function]
fn posix_setsid(vm: &mut Vm) -> i64 {
    posix(vm, unistd::setsid()).map_or(-1, |session| session.as_raw().into())
}

#[php_function]
fn posix_setpgid(vm: &mut Vm, process_id: i64, process_group_id: i64) -> Result<bool> {
    Ok(posix(vm, unistd::setpgid(process(1, process_id, 0)?, process(2, process_group_id, 0)?)).is_some())
}

#[php_function(or_false)]
fn posix_getpgid(vm: &mut Vm, process_id: i64) -> Option<i64> {
    posix(vm, unistd::getpgid(Some(Pid::from_raw(process_id as i32)))).map(|group| group.as_raw().into())
}

#[php_function(or_false)]
fn posix_getsid(vm: &mut Vm, process_id: i64) -> Result<Option<i64>> {
    Ok(posix(vm, unistd::getsid(Some(process(1, process_id, 0)?))).map(|session| session.as_raw().into()))
}

#[php_function(or_false)]
fn posix_getgroups(vm: &mut Vm) -> Option<Array> {
    Some(posix(vm, unistd::getgroups())?.into_iter().map(|group| Value::from(group.as_raw())).collect())
}

#[php_function]
fn posix_initgroups(username: &[u8], group_id: i64) -> bool {
    CString::new(username)
        .is_ok_and(|name| !username.is_empty() && unistd::initgroups(&name, Gid::from_raw(group_id as u32)).is_ok())
}

#[php_function(or_false)]
fn posix_getlogin(vm: &mut Vm) -> Option<Str> {
    // SAFETY: the name is a C string, which is copied at once.
    let name = unsafe { libc::getlogin().as_ref().map(|name| Str::new(CStr::from_ptr(name).to_bytes())) };
    posix(vm, name.ok_or_else(Errno::last))
}

fn user_array(user: User) -> Array {
    Array::from_iter([
        ("name", Value::from(user.name)),
        ("passwd", user.passwd.as_bytes().into()),
        ("uid", user.uid.as_raw().into()),
        ("gid", user.gid.as_raw().into()),
        ("gecos", user.gecos.as_bytes().into()),
        ("dir", user.dir.as_os_str().as_bytes().into()),
        ("shell", user.shell.as_os_str().as_bytes().into()),
    ])
}

fn group_array(group: Group) -> Array {
    let members: Array = group.mem.into_iter().map(Value::from).collect();
    Array::from_iter([
        ("name", Value::from(group.name)),
        ("passwd", group.passwd.as_bytes().into()),
        ("members", members.into()),
        ("gid", group.gid.as_raw().into()),
    ])
}

#[php_function(or_false)]
fn posix_getpwnam(vm: &mut Vm, username: &Str) -> Option<Array> {
    posix(vm, User::from_name(&username.to_string()))?.map(user_array)
}

#[php_function(or_false)]
fn posix_getpwuid(vm: &mut Vm, user_id: i64) -> Option<Array> {
    posix(vm, User::from_uid(Uid::from_raw(user_id as u32)))?.map(user_array)
}

#[php_function(or_false)]
fn posix_getgrnam(vm: &mut Vm, name: &Str) -> Option<Array> {
    posix(vm, Group::from_name(&name.to_string()))?.map(group_array)
}

#[php_function(or_false)]
fn posix_getgrgid(vm: &mut Vm, group_id: i64) -> Option<Array> {
    posix(vm, Group::from_gid(Gid::from_raw(group_id as u32)))?.map(group_array)
}

#[php_function(or_false)]
fn posix_uname(vm: &mut Vm) -> Option<Array> {
    let system = posix(vm, nix::sys::utsname::uname())?;
    let parts = [
        system.sysname(),
        system.nodename(),
        system.release(),
        system.version(),
        system.machine(),
        system.domainname(),
    ];
    Some(
        ["sysname", "nodename", "release", "version", "machine", "domainname"]
            .into_iter()
            .zip(parts.map(OsStrExt::as_bytes))
            .collect(),
    )
}

#[php_function]
fn posix_get_last_error(vm: &mut Vm) -> i64 {
    vm.state::<LastErrors>().posix.into()
}

php_exports! {
    functions: posix_getpid, posix_getppid, posix_getpgrp, posix_getuid, posix_geteuid, posix_getgid, posix_getegid, posix_setuid,
        posix_seteuid, posix_setgid, posix_setegid, posix_kill, posix_setsid, posix_setpgid, posix_getpgid, posix_getsid,
        posix_getgroups, posix_initgroups, posix_getlogin, posix_getpwnam, posix_getpwuid, posix_getgrnam, posix_getgrgid,
        posix_uname, posix_get_last_error, posix_errno = posix_get_last_error, posix_strerror = crate::strerror;
}
