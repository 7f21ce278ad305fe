//! Between PHP and the operating system: paths going out, and errors coming back.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use hathi_vm::prelude::*;

pub fn as_path(name: &[u8]) -> &Path {
    let after =
        |start: &[u8]| name.get(..start.len()).filter(|found| found.eq_ignore_ascii_case(start)).map(|_| start.len());
    let skipped = after(b"file://localhost/").map(|length| length - 1).or_else(|| after(b"file://"));
    Path::new(OsStr::from_bytes(&name[skipped.unwrap_or(0)..]))
}

/// The path that argument number `position` names.
pub fn path_argument(position: usize, name: &[u8]) -> Result<&Path> {
    if name.contains(&0) {
        Err(Error::argument(position, "must not contain any null bytes"))
    } else {
        Ok(as_path(name))
    }
}

pub fn path_bytes(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_vec()
}

/// The system's own words for an error.
pub fn describe(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// A warning that names the built-in and what it was working on.
pub fn warn_about(vm: &mut Vm, subject: &[u8], message: impl std::fmt::Display) -> Result<()> {
    let name = vm.running_name();
    vm.raise(Level::WARNING, format!("{name}({}): {message}", Shown(subject)))
}

/// The value of `outcome`, or `None` after a warning about `subject`.
pub fn or_warn<T>(vm: &mut Vm, subject: &[u8], outcome: io::Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| warn_about(vm, subject, describe(&error)).map(|()| None))
}
