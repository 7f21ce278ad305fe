//! Whole files at once.

use std::os::unix::fs::MetadataExt;

use hathi_vm::prelude::*;

use crate::handle::{SEEK_END, SEEK_SET, borrow, fclose, fseek, not_negative, read_all, stream_copy_to_stream, write};
use crate::open::{fopen, try_open};
use crate::stream_options::LOCK_EX;
use crate::system::path_argument;
use crate::user::stream::UserStream;
use crate::wrappers::FOR_INCLUDE;

const FILE_USE_INCLUDE_PATH: i64 = 1;
const FILE_IGNORE_NEW_LINES: i64 = 2;
const FILE_SKIP_EMPTY_LINES: i64 = 4;
const FILE_APPEND: i64 = 8;
const FILE_NO_DEFAULT_CONTEXT: i64 = 16;

/// Whether a path is absolute, and may be read from the file system with no wrapper in between.
pub fn is_plain_file(vm: &mut Vm, path: &[u8]) -> bool {
    matches!(crate::wrappers::registered(vm, path), Some(crate::wrappers::Handler::Files))
        && path.starts_with(b"/")
        && crate::is_within_reach(vm, path)
}

/// The source that `include` asks for, or why it cannot be opened.
pub fn read_script(vm: &mut Vm, path: &[u8]) -> Result<Result<Vec<u8>, String>> {
    if is_plain_file(vm, path) {
        return Ok(std::fs::read(crate::as_path(path)).map_err(|error| crate::describe(&error)));
    }
    match try_open(vm, path, b"rb", FOR_INCLUDE, None)? {
        Ok(stream)
            if borrow(&stream)?.file().is_some_and(|file| file.metadata().is_ok_and(|status| status.is_dir())) =>
        {
            Ok(Err("Is a directory".into()))
        }
        Ok(stream) => {
            UserStream::of(&stream).map_or(Ok(()), |user| user.announce_script(vm))?;
            let source = read_all(vm, &stream, usize::MAX)?;
            fclose(vm, &stream)?;
            Ok(source.map(|source| source.to_vec()).ok_or_else(|| "operation failed".into()))
        }
        Err(reason) => Ok(Err(reason)),
    }
}

/// The contents of the file that argument number `position` names, or `None` after a warning.
pub fn read_file(vm: &mut Vm, position: usize, filename: &[u8]) -> Result<Option<Str>> {
    path_argument(position, filename)?;
    file_get_contents(vm, filename, false, None, 0, None)
}

#[php_function(or_false)]
pub fn file_get_contents(
    vm: &mut Vm,
    filename: &[u8],
    #[default(false)] use_include_path: bool,
    #[default(null)] context: Option<&Resource>,
    #[default(0)] offset: i64,
    #[default(null)] length: Option<i64>,
) -> Result<Option<Str>> {
    let limit = length.map_or(Ok(usize::MAX), |length| not_negative(5, length))?;
    let Some(stream) = fopen(vm, filename, b"rb", use_include_path, context)? else { return Ok(None) };
    if offset != 0 && fseek(vm, &stream, offset, if offset > 0 { SEEK_SET } else { SEEK_END })? < 0 {
        return vm.warning(format!("Failed to seek to position {offset} in the stream")).map(|()| None);
    }
    let contents = read_all(vm, &stream, limit)?;
    fclose(vm, &stream).map(|_| Some(contents.unwrap_or_default()))
}

#[php_function(or_false)]
fn file(
    vm: &mut Vm,
    filename: &[u8],
    #[default(0)] flags: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Array>> {
    if flags & !(FILE_USE_INCLUDE_PATH | FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES | FILE_NO_DEFAULT_CONTEXT) != 0 {
        return Err(Error::argument(2, "must be a valid flag value"));
    }
    let Some(contents) = file_get_contents(vm, filename, flags & FILE_USE_INCLUDE_PATH != 0, context, 0, None)? else {
        return Ok(None);
    };
    let lines = contents.split_inclusive(|&byte| byte == b'\n').map(|line| match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] if flags & FILE_IGNORE_NEW_LINES != 0 => text,
        _ => line,
    });
    Ok(Some(lines.filter(|line| flags & FILE_SKIP_EMPTY_LINES == 0 || !line.is_empty()).map(Value::from).collect()))
}

#[php_function(or_false)]
fn readfile(
    vm: &mut Vm,
    filename: &[u8],
    #[default(false)] use_include_path: bool,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<usize>> {
    let contents = file_get_contents(vm, filename, use_include_path, context, 0, None)?;
    contents.map(|contents| vm.echo(&contents).map(|()| contents.len())).transpose()
}

#[php_function(or_false)]
fn file_put_contents(
    vm: &mut Vm,
    filename: &[u8],
    data: &Value,
    #[default(0)] flags: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<usize>> {
    let (appends, locks) = (flags & FILE_APPEND != 0, flags & LOCK_EX != 0);
    // A file is emptied only once its lock is held.
    let mode = if appends {
        b"ab"
    } else if locks {
        b"cb"
    } else {
        b"wb"
    };
    let Some(stream) = fopen(vm, filename, mode, flags & FILE_USE_INCLUDE_PATH != 0, context)? else { return Ok(None) };
    let lock = |file: &std::fs::File| file.lock().is_ok() && (appends || file.set_len(0).is_ok());
    if locks && !borrow(&stream)?.file().is_some_and(lock) {
        return vm.warning("Exclusive locks may only be set for regular files").map(|()| None);
    }
    let pieces = match data.view() {
        View::Resource(source) => read_all(vm, source, usize::MAX)?.map(|all| vec![all]),
        View::Array(pieces) => {
            Some(pieces.values().map(|piece| vm.to_str(&piece.deref_value())).collect::<Result<_>>()?)
        }
        View::Object(object) => vm.object_to_str(object)?.map(|text| vec![text]),
        _ => Some(vec![vm.to_str(data)?]),
    };
    let Some(pieces) = pieces else { return Ok(None) };
    for piece in &pieces {
        match write(vm, &stream, piece)? {
            Some(written) if written == piece.len() => {}
            Some(written) => {
                let message =
                    format!("Only {written} of {} bytes written, possibly out of free disk space", piece.len());
                return vm.warning(message).map(|()| None);
            }
            None => return Ok(None),
        }
    }
    fclose(vm, &stream).map(|_| Some(pieces.iter().map(|piece| piece.len()).sum()))
}

#[php_function]
pub fn copy(vm: &mut Vm, from: &[u8], to: &[u8], #[default(null)] context: Option<&Resource>) -> Result<bool> {
    let (source, target) = (path_argument(1, from)?.metadata().ok(), path_argument(2, to)?.metadata().ok());
    for (ordinal, status) in [("first", &source), ("second", &target)] {
        if status.as_ref().is_some_and(|status| status.is_dir()) {
            return vm
                .warning(format!("The {ordinal} argument to copy() function cannot be a directory"))
                .map(|()| false);
        }
    }
    if source.zip(target).is_some_and(|(a, b)| (a.dev(), a.ino()) == (b.dev(), b.ino())) {
        return Ok(false);
    }
    let Some(source) = fopen(vm, from, b"rb", false, context)? else { return Ok(false) };
    let Some(target) = fopen(vm, to, b"wb", false, context)? else { return Ok(false) };
    let copied = stream_copy_to_stream(vm, &source, &target, None, 0)?;
    fclose(vm, &source)?;
    fclose(vm, &target).map(|_| copied.is_some())
}

#[php_function(or_false)]
fn md5_file(vm: &mut Vm, filename: &[u8], #[default(false)] binary: bool) -> Result<Option<Str>> {
    read_file(vm, 1, filename)?.map(|contents| hathi_ext_strings::md5(&contents, binary)).transpose()
}

#[php_function(or_false)]
fn sha1_file(vm: &mut Vm, filename: &[u8], #[default(false)] binary: bool) -> Result<Option<Str>> {
    read_file(vm, 1, filename)?.map(|contents| hathi_ext_strings::sha1(&contents, binary)).transpose()
}

php_exports! {
    functions: file_get_contents, file, readfile, file_put_contents, copy, md5_file, sha1_file;
    constants: FILE_USE_INCLUDE_PATH, FILE_IGNORE_NEW_LINES, FILE_SKIP_EMPTY_LINES, FILE_APPEND, FILE_NO_DEFAULT_CONTEXT,
        #[deprecated(since = "8.1", note = "as the constant has no effect")] FILE_TEXT = 0,
        #[deprecated(since = "8.1", note = "as the constant has no effect")] FILE_BINARY = 0;
}
