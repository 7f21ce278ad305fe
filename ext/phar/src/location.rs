//! Finding the archive and the entry that a `phar://` URL names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use hathi_vm::Table;
use hathi_vm::prelude::*;

use crate::archive::Archive;

pub const SCHEME: &[u8] = b"phar://";

/// The archives that have been read, by real path, by the names that led to them, and by alias.
#[derive(Default)]
struct Loaded(Table<Rc<Archive>>);

fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// The archive in a file, or why there is none.
pub fn load(vm: &mut Vm, name: &[u8]) -> Result<Rc<Archive>, String> {
    let unreadable = |_| format!("unable to open phar for reading \"{}\"", Shown(name));
    let path = Str::new(as_path(name).canonicalize().map_err(unreadable)?.as_os_str().as_bytes());
    let loaded = &mut vm.state::<Loaded>().0;
    if let Some(archive) = loaded.get_str(&path) {
        return Ok(archive.clone());
    }
    let bytes = hathi_ext_files::gunzip(&std::fs::read(as_path(&path)).map_err(unreadable)?);
    let archive = Rc::new(Archive::parse(
        path.clone(),
        bytes.ok_or_else(|| format!("unable to decompress phar archive \"{path}\""))?,
    )?);
    loaded.insert(path, archive.clone());
    give_alias(vm, &archive, &archive.alias).map(|()| archive)
}

pub fn give_alias(vm: &mut Vm, archive: &Rc<Archive>, alias: &Str) -> Result<(), String> {
    let loaded = &mut vm.state::<Loaded>().0;
    match loaded.get_str(alias) {
        Some(other) if !Rc::ptr_eq(other, archive) => Err(format!(
            "alias \"{alias}\" is already used for archive \"{}\" cannot be overloaded with \"{}\"",
            other.path, archive.path
        )),
        None if !alias.is_empty() => {
            loaded.insert(alias.clone(), archive.clone());
            Ok(())
        }
        _ => Ok(()),
    }
}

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

/// The archive is the shortest start of the URL that is a known name or a file.
pub fn locate(vm: &mut Vm, url: &[u8]) -> Result<(Rc<Archive>, Vec<u8>), String> {
    let rest = url.get(SCHEME.len()..).unwrap_or_default();
    let mut ends = (1..=rest.len()).filter(|&end| matches!(rest.get(end), None | Some(b'/')));
    let known = ends.clone().find_map(|end| Some((vm.state::<Loaded>().0.get(&rest[..end])?.clone(), end)));
    let (archive, end) = match known {
        Some(known) => known,
        None => {
            let end = ends.find(|&end| as_path(&rest[..end]).is_file());
            let end = end.ok_or_else(|| format!("phar error: invalid url or non-existent phar \"{}\"", Shown(url)))?;
            (load(vm, &rest[..end])?, end)
        }
    };
    Ok((archive, normalized(&rest[end..])))
}

/// The archive that the running code is in, and its entry.
pub fn running(vm: &mut Vm) -> Option<(Rc<Archive>, Vec<u8>)> {
    let (file, _) = vm.location().filter(|(file, _)| file.starts_with(SCHEME))?;
    locate(vm, &file).ok()
}

/// The one URL of the entry that `include` means by `path`, if it means one. Code in an archive
/// finds relative paths there first.
pub fn resolve_include(vm: &mut Vm, path: &[u8]) -> Option<Str> {
    let url = |(archive, name): (Rc<Archive>, Vec<u8>)| {
        archive.entries.contains_key(&name).then(|| [SCHEME, &archive.path, b"/", &name].concat().into())
    };
    if path.starts_with(SCHEME) {
        return url(locate(vm, path).ok()?);
    } else if path.starts_with(b"/") {
        return None;
    }
    let (archive, script) = running(vm)?;
    let beside = [&script[..], b"/../", path].concat();
    [&beside, path].into_iter().find_map(|candidate| url((archive.clone(), normalized(candidate))))
}
