//! Files and directories as objects.

pub(crate) mod directory;
pub(crate) mod info;
pub(crate) mod object;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hathi_ext_files::describe;

fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name.strip_prefix(b"file://").unwrap_or(name)))
}
