//! The rules for the names of archives, of their entries, and for aliases.

use std::os::unix::ffi::OsStrExt;

use hathi_ext_files::as_path;
use hathi_vm::prelude::*;

pub const SCHEME: &[u8] = b"phar://";

/// A path without `.`, `..` and needless slashes.
pub fn normalized(path: &[u8]) -> Vec<u8> {
    let mut names = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => names.truncate(names.len().saturating_sub(1)),
            _ => names.push(name),
        }
    }
    names.join(&b'/')
}

/// The real path of a file that need not exist, though its directory must.
pub fn absolute(name: &[u8]) -> Option<Str> {
    let path = std::path::absolute(as_path(name)).ok()?;
    let real =
        path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))?;
    Some(real.as_os_str().as_bytes().into())
}

pub fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

/// Whether a file's name has the `.phar` that marks an executable archive.
pub fn is_executable(path: &[u8]) -> bool {
    base_name(path).get(1..).unwrap_or_default().split(|&byte| byte == b'.').skip(1).any(|part| part == b"phar")
}

/// Whether a file's name is fit for an archive of that kind.
pub fn is_fit(path: &[u8], is_data: bool) -> bool {
    let has_extension = base_name(path).windows(2).skip(1).any(|pair| pair[0] == b'.' && pair[1] != b'.');
    if is_data { has_extension && !is_executable(path) } else { is_executable(path) }
}

/// Whether an entry is in `.phar/`, where tars and zips keep their stub and the like.
pub fn is_magic(name: &[u8]) -> bool {
    matches!(name.strip_prefix(b".phar"), Some([] | [b'/' | b'\\', ..]))
}

pub fn is_alias(alias: &[u8]) -> bool {
    !alias.iter().any(|byte| b"/\\:;\n\r".contains(byte))
}

/// The name of a new entry, or what is wrong with it.
pub fn checked(given: &[u8]) -> Result<&[u8], &'static str> {
    let name = given.strip_prefix(b"/").unwrap_or(given);
    let name = name.split(|&byte| byte == b'?').next().unwrap_or_default();
    let name = name.strip_suffix(b"/").unwrap_or(name);
    let fault = |part: &[u8]| match part {
        b"" if !name.is_empty() => Some("double slash"),
        b"." => Some("current directory reference"),
        b".." => Some("upper directory reference"),
        _ if part.contains(&b'\\') => Some("back-slash"),
        _ if part.contains(&b'*') => Some("star"),
        _ if part.iter().any(|&byte| byte < 0x1a) || str::from_utf8(part).is_err() => Some("illegal character"),
        _ => None,
    };
    name.split(|&byte| byte == b'/').find_map(fault).map_or(Ok(name), Err)
}
