//! What `posix` does with files, terminals and descriptors.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;

use hathi_ext_files::{is_within_reach, path_argument};
use hathi_vm::prelude::*;
use nix::errno::Errno;
use nix::sys::stat::{Mode, SFlag, makedev, mknod};
use nix::unistd::{self, AccessFlags};

use crate::posix;

/// The number of a descriptor that is given as such or as a stream, or `None` after a warning.
fn descriptor(vm: &mut Vm, given: &Value) -> Result<Option<i64>> {
    if let Some(stream) = given.as_resource() {
        let stream = hathi_ext_files::unfiltered(stream);
        let invalid =
            |_| Error::type_error(format!("{}(): supplied resource is not a valid stream resource", vm.running_name()));
        let (number, kind) = hathi_ext_files::borrow(&stream)
            .map(|stream| (stream.file().map(AsRawFd::as_raw_fd), stream.origin.kind))
            .map_err(invalid)?;
        return number.map_or_else(
            || vm.warning(format!("Could not use stream of type '{kind}'")).map(|()| None),
            |number| Ok(Some(number.into())),
        );
    }
    let is_number = match given.view() {
        View::Null => {
            vm.deprecated("Passing null to parameter #1 ($file_descriptor) of type int is deprecated").map(|()| true)?
        }
        View::Str(text) => hathi_ops::numeric(text).is_some(),
        view => !matches!(view, View::Array(_) | View::Object(_)),
    };
    if !is_number {
        return vm
            .warning(format!(
                "Argument #1 ($file_descriptor) must be of type int|resource, {} given",
                vm.value_name(given)
            ))
            .map(|()| None);
    }
    let float = vm.to_float(given)?;
    given.as_int().map_or_else(|| vm.implicit_int(float), Ok).map(Some)
}

fn raw(number: i64) -> nix::Result<RawFd> {
    RawFd::try_from(number).ok().filter(|&number| number >= 0).ok_or(Errno::EBADF)
}

#[php_function]
fn posix_isatty(vm: &mut Vm, #[ty("")] file_descriptor: &Value) -> Result<bool> {
    // SAFETY: it takes any number.
    let ask = |number| if unsafe { libc::isatty(number) } == 1 { Ok(()) } else { Err(Errno::last()) };
    Ok(descriptor(vm, file_descriptor)?.and_then(|number| posix(vm, raw(number).and_then(ask))).is_some())
}

#[php_function(or_false)]
fn posix_ttyname(vm: &mut Vm, #[ty("")] file_descriptor: &Value) -> Result<Option<Str>> {
    let Some(number) = descriptor(vm, file_descriptor)? else { return Ok(None) };
    if raw(number).is_err() {
        vm.warning(format!("Argument #1 ($file_descriptor) must be between 0 and {}", RawFd::MAX))?;
    }
    let name = |number| {
        let mut name = [0u8; libc::PATH_MAX as usize];
        // SAFETY: it takes any number, and the buffer comes with its length.
        match unsafe { libc::ttyname_r(number, name.as_mut_ptr().cast(), name.len()) } {
            0 => Ok(Str::new(hathi_vm::hathi_ops::up_to_nul(&name))),
            error => Err(Errno::from_raw(error)),
        }
    };
    Ok(posix(vm, raw(number).and_then(name)))
}

#[php_function(returns = "string|false")]
fn posix_ctermid() -> &'static str {
    "/dev/tty"
}

#[php_function(or_false)]
fn posix_getcwd(vm: &mut Vm) -> Option<Str> {
    posix(vm, unistd::getcwd()).map(|path| path.as_os_str().as_bytes().into())
}

#[php_function]
fn posix_mkfifo(vm: &mut Vm, filename: &[u8], permissions: i64) -> Result<bool> {
    posix_mknod(vm, filename, permissions & 0o7777 | i64::from(libc::S_IFIFO), 0, 0)
}

#[php_function]
fn posix_mknod(
    vm: &mut Vm,
    filename: &[u8],
    flags: i64,
    #[default(0)] major: i64,
    #[default(0)] minor: i64,
) -> Result<bool> {
    let (path, kind) = (path_argument(1, filename)?, SFlag::from_bits_retain(flags as u32 & libc::S_IFMT));
    if (kind == SFlag::S_IFCHR || kind == SFlag::S_IFBLK) && major == 0 {
        return Err(Error::argument(3, "cannot be null for the POSIX_S_IFCHR and POSIX_S_IFBLK modes"));
    }
    Ok(is_within_reach(vm, filename)
        && posix(vm, mknod(path, kind, Mode::from_bits_truncate(flags as u32), makedev(major as u64, minor as u64)))
            .is_some())
}

fn permits(
    vm: &mut Vm,
    filename: &[u8],
    flags: i64,
    ask: fn(&std::path::Path, AccessFlags) -> nix::Result<()>,
) -> Result<bool> {
    let path = path_argument(1, filename)?;
    let outcome = if is_within_reach(vm, filename) {
        ask(path, AccessFlags::from_bits_retain(flags as i32))
    } else {
        Err(Errno::EPERM)
    };
    Ok(posix(vm, outcome).is_some())
}

#[php_function]
fn posix_access(vm: &mut Vm, filename: &[u8], #[default(0)] flags: i64) -> Result<bool> {
    permits(vm, filename, flags, unistd::access)
}

#[php_function]
fn posix_eaccess(vm: &mut Vm, filename: &[u8], #[default(0)] flags: i64) -> Result<bool> {
    if filename.is_empty() {
        Err(Error::argument(1, "must not be empty"))
    } else {
        permits(vm, filename, flags, unistd::eaccess)
    }
}

/// A limit of -1 with no error is no limit.
fn limit(vm: &mut Vm, ask: impl FnOnce() -> i64) -> Option<i64> {
    Errno::clear();
    let value = ask();
    posix(vm, if value < 0 && Errno::last_raw() != 0 { Err(Errno::last()) } else { Ok(value) })
}

#[php_function(or_false)]
fn posix_pathconf(vm: &mut Vm, path: &[u8], name: i64) -> Result<Option<i64>> {
    if path_argument(1, path)?.as_os_str().is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let path = CString::new(path).unwrap_or_default();
    // SAFETY: the path is a C string.
    Ok(limit(vm, || unsafe { libc::pathconf(path.as_ptr(), name as i32) }))
}

#[php_function(or_false)]
fn posix_fpathconf(vm: &mut Vm, #[ty("")] file_descriptor: &Value, name: i64) -> Result<Option<i64>> {
    if file_descriptor.as_resource().is_none() && file_descriptor.as_int().is_none() {
        return Err(Error::argument_type(
            1,
            format!("must be of type int|resource, {} given", vm.value_name(file_descriptor)),
        ));
    }
    // SAFETY: it takes any numbers.
    Ok(descriptor(vm, file_descriptor)?
        .and_then(|number| limit(vm, || unsafe { libc::fpathconf(raw(number).unwrap_or(-1), name as i32) })))
}

macro_rules! exports {
    ($($shown:ident = $name:ident)*) => {
        php_exports! {
            functions: posix_isatty, posix_ttyname, posix_ctermid, posix_getcwd, posix_mkfifo, posix_mknod, posix_access, posix_eaccess,
                posix_pathconf, posix_fpathconf;
            constants: $($shown = libc::$name as i64),*;
        }
    };
}

exports! {
    POSIX_F_OK = F_OK POSIX_X_OK = X_OK POSIX_W_OK = W_OK POSIX_R_OK = R_OK POSIX_S_IFREG = S_IFREG POSIX_S_IFCHR = S_IFCHR
    POSIX_S_IFBLK = S_IFBLK POSIX_S_IFIFO = S_IFIFO POSIX_S_IFSOCK = S_IFSOCK POSIX_PC_LINK_MAX = _PC_LINK_MAX
    POSIX_PC_MAX_CANON = _PC_MAX_CANON POSIX_PC_MAX_INPUT = _PC_MAX_INPUT POSIX_PC_NAME_MAX = _PC_NAME_MAX
    POSIX_PC_PATH_MAX = _PC_PATH_MAX POSIX_PC_PIPE_BUF = _PC_PIPE_BUF POSIX_PC_CHOWN_RESTRICTED = _PC_CHOWN_RESTRICTED
    POSIX_PC_NO_TRUNC = _PC_NO_TRUNC POSIX_PC_ALLOC_SIZE_MIN = _PC_ALLOC_SIZE_MIN POSIX_PC_SYMLINK_MAX = _PC_SYMLINK_MAX
}
