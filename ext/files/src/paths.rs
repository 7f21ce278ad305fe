//! The parts of a path.

use hathi_vm::prelude::*;

const PATHINFO_DIRNAME: i64 = 1;
const PATHINFO_BASENAME: i64 = 2;
const PATHINFO_EXTENSION: i64 = 4;
const PATHINFO_FILENAME: i64 = 8;
const PATHINFO_ALL: i64 = 15;

fn without_final_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

/// The directory and the last name.
#[inline(always)]
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let trimmed = without_final_slashes(path);
    match hathi_ext_strings::find_last_byte(trimmed, b'/') {
        Some(slash) => (&trimmed[..without_final_slashes(&trimmed[..slash]).len().max(1)], &trimmed[slash + 1..]),
        None if trimmed.is_empty() => (&path[..path.len().min(1)], trimmed),
        None => (b".", trimmed),
    }
}

#[php_function(pure)]
pub fn basename(path: &[u8], #[default("")] suffix: &[u8]) -> Str {
    let name = split(path).1;
    Str::new(
        Some(name)
            .filter(|_| !suffix.is_empty())
            .and_then(|name| name.strip_suffix(suffix))
            .filter(|stem| !stem.is_empty())
            .unwrap_or(name),
    )
}

#[php_function(pure)]
fn dirname(path: &[u8], #[default(1)] levels: i64) -> Result<Str> {
    if levels < 1 {
        return Err(Error::argument(2, "must be greater than or equal to 1"));
    }
    Ok(Str::new((0..levels.min(path.len() as i64)).fold(path, |path, _| split(path).0)))
}

#[php_function(pure, returns = "array|string")]
fn pathinfo(path: &[u8], #[default(PATHINFO_ALL)] flags: i64) -> Value {
    let (directory, name) = split(path);
    let dot = name.iter().rposition(|&byte| byte == b'.');
    let parts = [
        (PATHINFO_DIRNAME, Some(directory).filter(|directory| !directory.is_empty())),
        (PATHINFO_BASENAME, Some(name)),
        (PATHINFO_EXTENSION, dot.map(|dot| &name[dot + 1..])),
        (PATHINFO_FILENAME, Some(&name[..dot.unwrap_or(name.len())])),
    ];
    if flags == PATHINFO_ALL {
        let [dirname, basename, extension, filename] = parts.map(|(_, part)| if_any(part));
        return record! { "dirname" => dirname, "basename" => basename, "extension" => extension, "filename" => filename }.into();
    }
    parts.into_iter().find_map(|(flag, part)| part.filter(|_| flags & flag != 0)).unwrap_or_default().into()
}

php_exports! {
    functions: basename, dirname, pathinfo;
    constants: PATHINFO_DIRNAME, PATHINFO_BASENAME, PATHINFO_EXTENSION, PATHINFO_FILENAME, PATHINFO_ALL,
        DIRECTORY_SEPARATOR = "/", PATH_SEPARATOR = ":";
}
