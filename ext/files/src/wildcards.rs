//! Shell wildcards, by the C library.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use hathi_vm::prelude::*;

use crate::system::as_path;

const GLOB_ERR: i64 = 4;
const GLOB_MARK: i64 = 8;
const GLOB_NOCHECK: i64 = 16;
const GLOB_NOSORT: i64 = 32;
const GLOB_BRACE: i64 = 128;
const GLOB_NOESCAPE: i64 = 4096;
const GLOB_ONLYDIR: i64 = 1 << 30;
const GLOB_AVAILABLE_FLAGS: i64 =
    GLOB_ERR | GLOB_MARK | GLOB_NOCHECK | GLOB_NOSORT | GLOB_BRACE | GLOB_NOESCAPE | GLOB_ONLYDIR;
const LONGEST_PATH: usize = 4096;

/// An argument for C, or `None` after a warning that it is too long.
fn c_string(vm: &mut Vm, position: usize, what: &str, text: &[u8]) -> Result<Option<CString>> {
    let text = CString::new(text).map_err(|_| Error::argument(position, "must not contain any null bytes"))?;
    if text.count_bytes() >= LONGEST_PATH {
        return vm
            .warning(format!("{what} exceeds the maximum allowed length of {LONGEST_PATH} characters"))
            .map(|()| None);
    }
    Ok(Some(text))
}

#[php_function(or_false)]
pub fn glob(vm: &mut Vm, pattern: &[u8], #[default(0)] flags: i64) -> Result<Option<Array>> {
    let Some(pattern) = c_string(vm, 1, "Pattern", pattern)? else { return Ok(None) };
    if flags & !GLOB_AVAILABLE_FLAGS != 0 {
        return vm
            .warning("At least one of the passed flags is invalid or not supported on this platform")
            .map(|()| None);
    }
    let options = [
        (GLOB_ERR, libc::GLOB_ERR),
        (GLOB_MARK, libc::GLOB_MARK),
        (GLOB_NOCHECK, libc::GLOB_NOCHECK),
        (GLOB_NOSORT, libc::GLOB_NOSORT),
        (GLOB_BRACE, libc::GLOB_BRACE),
        (GLOB_NOESCAPE, libc::GLOB_NOESCAPE),
    ];
    let options = options.into_iter().filter(|(ours, _)| flags & ours != 0).fold(0, |all, (_, theirs)| all | theirs);
    let is_wanted =
        |path: &&[u8]| (flags & GLOB_ONLYDIR == 0 || as_path(path).is_dir()) && crate::confinement::contains(vm, path);
    // SAFETY: `glob` fills the zeroed result with that many C strings, which are copied before it is freed.
    unsafe {
        let mut found: libc::glob_t = std::mem::zeroed();
        let status = libc::glob(pattern.as_ptr(), options, None, &mut found);
        let paths = (0..found.gl_pathc).map(|index| CStr::from_ptr(*found.gl_pathv.add(index)).to_bytes());
        let paths = paths.filter(is_wanted).map(Value::from).collect();
        libc::globfree(&mut found);
        Ok(matches!(status, 0 | libc::GLOB_NOMATCH).then_some(paths))
    }
}

#[php_function]
fn fnmatch(vm: &mut Vm, pattern: &[u8], filename: &[u8], #[default(0)] flags: i64) -> Result<bool> {
    let Some(pattern) = c_string(vm, 1, "Pattern", pattern)? else { return Ok(false) };
    let Some(filename) = c_string(vm, 2, "Filename", filename)? else { return Ok(false) };
    // SAFETY: both are C strings that outlive the call.
    Ok(unsafe { libc::fnmatch(pattern.as_ptr(), filename.as_ptr(), flags as i32) } == 0)
}

php_exports! {
    functions: glob, fnmatch;
    constants: GLOB_BRACE, GLOB_ERR, GLOB_MARK, GLOB_NOCHECK, GLOB_NOESCAPE, GLOB_NOSORT, GLOB_ONLYDIR,
        GLOB_AVAILABLE_FLAGS, FNM_NOESCAPE = libc::FNM_NOESCAPE as i64, FNM_PATHNAME = libc::FNM_PATHNAME as i64,
        FNM_PERIOD = libc::FNM_PERIOD as i64, FNM_CASEFOLD = libc::FNM_CASEFOLD as i64;
}
