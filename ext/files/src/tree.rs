//! Making, moving and removing files and directories.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

use hathi_vm::prelude::*;
use rustix::fs::{AtFlags, CWD, Mode, Timespec, Timestamps, UTIME_NOW};

use crate::confinement::allows;
use crate::contents::copy;
use crate::context;
use crate::open::{Open, STREAM, new_resource, plain_stream};
use crate::paths::basename;
use crate::system::{as_path, describe, or_warn, path_argument, path_bytes};
use crate::wrappers::{Change, delegate};

const STREAM_META_TOUCH: i64 = 1;
const STREAM_META_ACCESS: i64 = 6;

#[php_function]
fn mkdir(
    vm: &mut Vm,
    directory: &[u8],
    #[default(0o777, "0777")] permissions: i64,
    #[default(false)] recursive: bool,
    #[default(null)] context: Option<&Resource>,
) -> Result<bool> {
    let path = path_argument(1, directory)?;
    context::check(vm, context)?;

    if let Some(done) = delegate(vm, directory, context, Change::MakeDirectory { permissions, recursive })? {
        return Ok(done);
    }
    let makes_parents = recursive && !path.exists() && !directory.is_empty();
    Ok(or_warn(vm, b"", DirBuilder::new().mode(permissions as u32).recursive(makes_parents).create(path))?.is_some())
}

#[php_function]
fn rmdir(vm: &mut Vm, directory: &[u8], #[default(null)] context: Option<&Resource>) -> Result<bool> {
    context::check(vm, context)?;
    if let Some(done) = delegate(vm, directory, context, Change::RemoveDirectory)? {
        return Ok(done);
    }
    Ok(or_warn(vm, directory, fs::remove_dir(path_argument(1, directory)?))?.is_some())
}

#[php_function]
fn unlink(vm: &mut Vm, filename: &[u8], #[default(null)] context: Option<&Resource>) -> Result<bool> {
    context::check(vm, context)?;
    if let Some(done) = delegate(vm, filename, context, Change::Unlink)? {
        return Ok(done);
    }
    Ok(or_warn(vm, filename, fs::remove_file(path_argument(1, filename)?))?.is_some())
}

#[php_function]
fn rename(vm: &mut Vm, from: &[u8], to: &[u8], #[default(null)] context: Option<&Resource>) -> Result<bool> {
    context::check(vm, context)?;
    let (source, target) = (path_argument(1, from)?, path_argument(2, to)?);
    if let Some(done) = delegate(vm, from, context, Change::Rename(to))? {
        return Ok(done);
    }
    let moved = match fs::rename(source, target) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices && copy(vm, from, to, None)? => source
            .metadata()
            .and_then(|status| fs::set_permissions(target, status.permissions()))
            .and_then(|()| fs::remove_file(source)),
        outcome => outcome,
    };
    Ok(or_warn(vm, &[from, b",", to].concat(), moved)?.is_some())
}

#[php_function]
fn symlink(vm: &mut Vm, target: &[u8], link: &[u8]) -> Result<bool> {
    let beside = as_path(link).parent().unwrap_or(as_path(b".")).join(as_path(target));
    Ok(allows(vm, beside.as_os_str().as_bytes())?
        && allows(vm, link)?
        && or_warn(vm, b"", std::os::unix::fs::symlink(path_argument(1, target)?, path_argument(2, link)?))?.is_some())
}

#[php_function]
fn link(vm: &mut Vm, target: &[u8], link: &[u8]) -> Result<bool> {
    Ok(allows(vm, target)?
        && allows(vm, link)?
        && or_warn(vm, b"", fs::hard_link(path_argument(1, target)?, path_argument(2, link)?))?.is_some())
}

#[php_function(or_false)]
fn readlink(vm: &mut Vm, path: &[u8]) -> Result<Option<Vec<u8>>> {
    if !allows(vm, path)? {
        return Ok(None);
    }
    Ok(or_warn(vm, b"", path_argument(1, path)?.read_link())?.map(path_bytes))
}

#[php_function]
fn chmod(vm: &mut Vm, filename: &[u8], permissions: i64) -> Result<bool> {
    if let Some(done) = delegate(vm, filename, None, Change::Metadata(STREAM_META_ACCESS, permissions.into()))? {
        return Ok(done);
    }
    Ok(or_warn(vm, b"", fs::set_permissions(path_argument(1, filename)?, Permissions::from_mode(permissions as u32)))?
        .is_some())
}

#[php_function(returns = "int|false")]
fn linkinfo(vm: &mut Vm, path: &[u8]) -> Result<i64> {
    Ok(or_warn(vm, b"", path_argument(1, path)?.symlink_metadata())?.map_or(-1, |status| status.dev() as i64))
}

#[php_function]
fn umask(#[default(null)] mask: Option<i64>) -> i64 {
    // The only way to read the mask is to set it.
    let previous = rustix::process::umask(Mode::from_raw_mode(0o077));
    rustix::process::umask(mask.map_or(previous, |mask| Mode::from_raw_mode((mask & 0o777) as _)));
    previous.bits().into()
}

#[php_function]
fn touch(
    vm: &mut Vm,
    filename: &[u8],
    #[default(null)] mtime: Option<i64>,
    #[default(null)] atime: Option<i64>,
) -> Result<bool> {
    let path = path_argument(1, filename)?;
    if filename.is_empty() {
        return Ok(false);
    }
    if mtime.is_none() && atime.is_some() {
        return Err(Error::argument(2, "cannot be null when argument #3 ($atime) is an integer"));
    }
    let times: Array = [mtime, atime.or(mtime)].into_iter().flatten().map(Value::int).collect();
    if let Some(done) = delegate(vm, filename, None, Change::Metadata(STREAM_META_TOUCH, times.into()))? {
        return Ok(done);
    }
    let at =
        |time: Option<i64>| Timespec { tv_sec: time.unwrap_or(0), tv_nsec: if time.is_some() { 0 } else { UTIME_NOW } };
    let times = Timestamps { last_access: at(atime.or(mtime)), last_modification: at(mtime) };
    let set_times = || rustix::fs::utimensat(CWD, path, &times, AtFlags::empty());
    if set_times().is_ok() {
        return Ok(true);
    }
    if !path.exists()
        && let Err(error) = File::create(path)
    {
        return vm
            .warning(format!("Unable to create file {} because {}", Shown(filename), describe(&error)))
            .map(|()| false);
    }
    match set_times() {
        Ok(()) => Ok(true),
        Err(error) => vm.warning(format!("Utime failed: {}", describe(&error.into()))).map(|()| false),
    }
}

#[php_function(pure)]
fn sys_get_temp_dir(vm: &mut Vm) -> Str {
    /// As in PHP, the first answer stands.
    #[derive(Default)]
    struct Known(Option<Str>);
    if vm.state::<Known>().0.is_none() {
        let configured = vm.ini("sys_temp_dir").filter(|path| !path.is_empty());
        let directory = configured.map_or_else(std::env::temp_dir, |path| as_path(&path).to_owned());
        vm.state::<Known>().0 = Some(path_bytes(directory.components().collect()).into());
    }
    vm.state::<Known>().0.clone().unwrap_or_default()
}

fn create_temporary(directory: &[u8], prefix: &[u8]) -> Option<tempfile::NamedTempFile> {
    let prefix = std::ffi::OsStr::from_bytes(&prefix[..prefix.len().min(63)]);
    tempfile::Builder::new().prefix(prefix).rand_bytes(19).tempfile_in(as_path(directory).canonicalize().ok()?).ok()
}

#[php_function(or_false)]
fn tempnam(vm: &mut Vm, directory: &[u8], prefix: &[u8]) -> Result<Option<Vec<u8>>> {
    path_argument(1, directory).and(path_argument(2, prefix))?;
    let temporary = sys_get_temp_dir(vm);
    if !allows(vm, if as_path(directory).is_dir() { directory } else { &temporary })? {
        return Ok(None);
    }
    let prefix = basename(prefix, b"");
    let mut file = create_temporary(directory, &prefix);
    if file.is_none() {
        file = create_temporary(&sys_get_temp_dir(vm), &prefix);
        if file.is_some() && !directory.is_empty() {
            vm.notice("file created in the system's temporary directory")?;
        }
    }
    Ok(file.and_then(|file| file.keep().ok()).map(|(_, path)| path_bytes(path)))
}

#[php_function(or_false)]
fn tmpfile(vm: &mut Vm) -> Option<Resource> {
    let (file, path) = create_temporary(&sys_get_temp_dir(vm), b"php")?.into_parts();
    let stream = plain_stream(file, b"r+b", path.as_os_str().as_bytes());
    Some(new_resource(vm, STREAM, Open::from(stream.keeping(path))))
}

php_exports! {
    functions: mkdir, rmdir, unlink, rename, symlink, link, readlink, linkinfo, chmod, umask, touch, sys_get_temp_dir, tempnam, tmpfile;
    constants: STREAM_META_TOUCH, STREAM_META_ACCESS;
    settings: #[system] "sys_temp_dir";
}
