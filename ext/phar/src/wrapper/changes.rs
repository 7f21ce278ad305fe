//! `unlink`, `rename`, `mkdir` and `rmdir` in archives. Each gives the text of its warning if it fails.

use std::rc::Rc;

use hathi_vm::prelude::*;

use super::{READ_ONLY, locate_for_writing};
use crate::archive::Entry;
use crate::loaded::{is_protected, is_read_only, locate, split};
use crate::names;

pub fn unlink(vm: &mut Vm, url: &[u8]) -> Result<Result<(), String>> {
    let (shared, name) = match locate(vm, url) {
        Ok((shared, _)) if is_protected(vm, &shared) => return Ok(Err(READ_ONLY.into())),
        Ok(found) => found,
        Err(reason) => return vm.warning(reason).map(|()| Err("phar error: unlink failed".into())),
    };
    let mut archive = shared.borrow_mut();
    Ok(match archive.entries.get(&name) {
        None => Err(format!("unlink of \"{}\" failed, file does not exist", Shown(url))),
        Some(entry) if entry.is_directory() => {
            Err(format!("unlink of \"{}\" failed: phar error: path \"{}\" is a directory", Shown(url), Shown(&name)))
        }
        Some(entry) if Rc::strong_count(&entry.readers) + Rc::strong_count(&entry.writers) > 2 => Err(format!(
            "phar error: \"{}\" in phar \"{}\", has open file pointers, cannot unlink",
            Shown(&name),
            archive.path
        )),
        Some(_) => {
            archive.entries.remove(&name);
            archive.save()
        }
    })
}

pub fn rename(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<(), String> {
    let start = format!("phar error: cannot rename \"{}\" to \"{}\"", Shown(from), Shown(to));
    let mut writable = |url| match locate_for_writing(vm, url) {
        Err(reason) if reason == READ_ONLY && url == to => {
            Err("phar error: Write operations disabled by the php.ini setting phar.readonly".into())
        }
        outcome => outcome.map_err(|_| format!("{start}: invalid or non-writable url \"{}\"", Shown(url))),
    };
    let ((shared, old), (other, new)) = (writable(from)?, writable(to)?);
    let mut archive = shared.borrow_mut();
    if !Rc::ptr_eq(&shared, &other) {
        return Err(format!("{start}, not within the same phar archive"));
    } else if old.is_empty() || !archive.has(&old) {
        return Err(format!("{start} from extracted phar archive, source does not exist"));
    } else if new.is_empty() || names::is_magic(&new) || names::checked(&new).is_err() {
        return Err(format!("{start}: invalid url \"{}\"", Shown(to)));
    }
    let names: Vec<Vec<u8>> = archive.below(&old).chain([&old[..]]).map(<[u8]>::to_vec).collect();
    let moved: Vec<_> = names
        .iter()
        .filter_map(|name| Some(([&new, &name[old.len()..]].concat(), archive.entries.remove(name)?)))
        .collect();
    archive.entries.extend(moved);
    archive.save().map_err(|reason| format!("{start}: {reason}"))
}

pub fn make_directory(vm: &mut Vm, url: &[u8]) -> Result<(), String> {
    let start = |name| format!("phar error: cannot create directory \"{}\"", Shown(name));
    let (file, _) = split(vm, url).ok_or_else(|| format!("{}, no phar archive specified", start(url)))?;
    let (shared, name) = locate_for_writing(vm, url).map_err(|reason| {
        if reason == READ_ONLY { format!("{}, write operations disabled", start(url)) } else { reason }
    })?;
    let (mut archive, shown) = (shared.borrow_mut(), Shown(&name));
    let reason = match names::checked(&name) {
        Ok(b"") => "phar error: invalid path \"\" must not be empty".into(),
        Err(fault) => format!("phar error: invalid path \"{shown}\" contains {fault}"),
        _ if names::is_magic(&name) => {
            "phar error: cannot directly access magic \".phar\" directory or files within it".into()
        }
        _ if archive.is_directory(&name) => "directory already exists".into(),
        _ if archive.has(&name) => format!("phar error: path \"{shown}\" exists and is a not a directory"),
        Ok(name) => {
            archive.insert(name, Entry::directory());
            let Err(reason) = archive.save() else { return Ok(()) };
            reason
        }
    };
    Err(format!("phar error: cannot create directory \"{shown}\" in phar \"{}\", {reason}", Shown(file)))
}

pub fn remove_directory(vm: &mut Vm, url: &[u8]) -> Result<(), String> {
    let nowhere = || {
        format!(
            "phar error: cannot remove directory \"{}\", no phar archive specified, or phar archive does not exist",
            Shown(url)
        )
    };
    let (file, name) = split(vm, url).ok_or_else(nowhere)?;
    if locate(vm, url).map_or(is_read_only(vm), |(archive, _)| is_protected(vm, &archive)) {
        return Err(format!("phar error: cannot rmdir directory \"{}\", write operations disabled", Shown(url)));
    }
    let (shared, _) = locate_for_writing(vm, url)?;
    let (mut archive, shown) = (shared.borrow_mut(), Shown(&name));
    let reason = match archive.entries.get(&name) {
        Some(entry) if !entry.is_directory() => format!("phar error: path \"{shown}\" exists and is a not a directory"),
        _ if !name.is_empty() && archive.below(&name).next().is_some() => {
            return Err("phar error: Directory not empty".into());
        }
        None => "directory does not exist".into(),
        Some(_) => {
            archive.entries.remove(&name);
            let Err(reason) = archive.save() else { return Ok(()) };
            reason
        }
    };
    Err(format!("phar error: cannot remove directory \"{shown}\" in phar \"{}\", {reason}", Shown(file)))
}
