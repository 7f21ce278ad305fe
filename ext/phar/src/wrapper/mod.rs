//! The `phar://` stream wrapper.

mod changes;
mod file;

use std::io::Cursor;
use std::rc::Rc;

use hathi_ext_files::{Change, Opened, Opening, Status, Wrapper};
use hathi_streams::{Mode, Origin, Source, Stream};
use hathi_vm::prelude::*;

use self::file::OpenEntry;
use crate::archive::{Archive, Entry, Shared};
use crate::compression::Compression;
use crate::formats::STUB;
use crate::loaded::{self, is_protected, is_read_only, locate};
use crate::names;

const READ_ONLY: &str = "phar error: write operations disabled by the php.ini setting phar.readonly";
/// The place of the size among the fields of `stat`.
const SIZE: usize = 7;

pub struct PharWrapper;

fn status(archive: &Archive, name: &[u8], is_protected: bool) -> Option<[i64; 13]> {
    let newest = || archive.entries.values().map(|entry| entry.modified).max().unwrap_or(0);
    let (mode, size, time) = match archive.follow(name).or(archive.entries.get(name)) {
        Some(entry) => {
            (entry.permissions | if entry.is_directory() { 0o040_000 } else { 0o100_000 }, entry.size, entry.modified)
        }
        None => (archive.is_directory(name).then_some(0o040_777)?, 0, newest()),
    };
    let (mode, time) = (i64::from(if is_protected { mode & !0o222 } else { mode }), time.into());
    let inode = crc32fast::hash(&archive.url(name)).into();
    Some([12, inode, mode, 1, 0, 0, -1, size as i64, time, time, time, -1, -1])
}

/// The archive of a URL that is about to be changed, which may be a new one.
fn locate_for_writing(vm: &mut Vm, url: &[u8]) -> Result<(Shared, Vec<u8>), String> {
    let (file, name) = loaded::split(vm, url).ok_or_else(|| loaded::invalid_url(url))?;
    let archive = match locate(vm, url) {
        Ok((archive, _)) => archive,
        Err(_) if is_read_only(vm) => return Err(READ_ONLY.into()),
        Err(_) => loaded::load_or_create(vm, file, false)?,
    };
    if is_protected(vm, &archive) { Err(READ_ONLY.into()) } else { Ok((archive, name)) }
}

/// Says why a file of this name cannot be written, or gives the name that it will have.
pub fn writable_name<'a>(archive: &Archive, given: &'a [u8]) -> Result<&'a [u8], String> {
    let (shown, path) = (Shown(given), &archive.path);
    let name =
        names::checked(given).map_err(|fault| format!("phar error: invalid path \"{shown}\" contains {fault}"))?;
    let busy = |kind| {
        format!(
            "phar error: file \"{shown}\" in phar \"{path}\" cannot be opened for writing, {kind} file pointers are open"
        )
    };
    match archive.entries.get(name) {
        _ if name.is_empty() => Err(format!("phar error: file \"\" in phar \"{path}\" must not be empty")),
        Some(entry) if entry.is_directory() => Err(format!("phar error: path \"{shown}\" is a directory")),
        Some(entry) if Rc::strong_count(&entry.readers) > 1 || Rc::strong_count(&entry.writers) > 1 => {
            Err(busy("readable"))
        }
        _ => Ok(name),
    }
}

fn open_for_writing(vm: &mut Vm, Opening { url, mode, context, .. }: Opening) -> Result<Result<OpenEntry, String>> {
    let options = hathi_ext_files::options_for(context, "phar");
    let metadata = options.get("metadata").map(|metadata| crate::classes::serialize(vm, &metadata)).transpose()?;
    let compression = options.get("compress").and_then(|number| Compression::from_number(number.as_int()?));
    Ok(locate_for_writing(vm, url).and_then(|(shared, name)| {
        let mut archive = shared.borrow_mut();
        let name = writable_name(&archive, &name)?.to_vec();
        if names::is_magic(&name) {
            return Err("phar error: cannot directly access magic \".phar\" directory or files within it".into());
        }
        let keeps = !mode.starts_with(b"w") && archive.entries.contains_key(&name);
        let contents = if keeps { archive.contents(&name)? } else { Vec::new() };
        if !keeps {
            archive.put(&name, Vec::new(), 0o666);
        }
        let (status, is_tar) =
            (status(&archive, &name, false).unwrap_or_default(), archive.format == crate::formats::Format::Tar);
        let entry = archive.entries.entry(name.clone()).or_insert_with(|| Entry::new(Vec::new(), 0o666));
        entry.metadata = metadata.clone().unwrap_or_else(|| entry.metadata.clone());
        compression.filter(|_| !keeps && !is_tar).and_then(|compression| entry.store(Vec::new(), compression));
        let (contents, _count, is_modified) =
            (Cursor::new(contents), entry.writers.clone(), !keeps || metadata.is_some());
        Ok(OpenEntry { archive: shared.clone(), name, contents, status, is_writable: true, is_modified, _count })
    }))
}

fn open_for_reading(vm: &Vm, shared: Shared, name: Vec<u8>, options: i64) -> Result<OpenEntry, String> {
    let archive = shared.borrow();
    let (shown, path, entry) = (Shown(&name), &archive.path, archive.entries.get(&name));
    let is_stub = options & hathi_ext_files::FOR_INCLUDE != 0 && (name.is_empty() || name == STUB);
    let contents = match entry {
        _ if is_stub && archive.is_data => {
            return Err(format!(
                "'{path}' is not a phar archive. Use PharData::__construct() for a standard zip or tar archive"
            ));
        }
        _ if is_stub => archive.stub.clone(),
        _ if name.is_empty() => return Err(format!("phar error: file \"\" in phar \"{path}\" must not be empty")),
        Some(entry) if Rc::strong_count(&entry.writers) > 1 => {
            return Err(format!(
                "phar error: file \"{shown}\" in phar \"{path}\" cannot be opened for reading, writable file pointers are open"
            ));
        }
        _ => archive.contents(&name)?,
    };
    let (status, _count) = (
        status(&archive, &name, is_protected(vm, &shared)).unwrap_or_default(),
        entry.map(|entry| entry.readers.clone()).unwrap_or_default(),
    );
    Ok(OpenEntry {
        archive: shared.clone(),
        name: name.clone(),
        contents: Cursor::new(contents),
        status,
        is_writable: false,
        is_modified: false,
        _count,
    })
}

/// The outside path that a URL is mounted on, and the name that it has inside.
fn mounted(vm: &mut Vm, url: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (archive, name) = locate(vm, url).ok()?;
    let outside = archive.borrow().mounted(&name)?;
    Some((outside, name))
}

impl Wrapper for PharWrapper {
    fn label(&self) -> &'static str {
        "phar"
    }

    fn open(&self, vm: &mut Vm, opening: Opening) -> Result<Opened> {
        let Opening { url, mode, options, context } = opening;
        let parsed = Mode::parse(mode).unwrap_or(Mode::READ);
        let opened = match parsed {
            _ if parsed.appends() => Err("phar error: open mode append not supported".into()),
            _ if parsed.writes() => open_for_writing(vm, opening)?,
            _ if let Some((outside, name)) = mounted(vm, url) => {
                return match hathi_ext_files::as_path(&outside).is_dir() {
                    true => Ok(Err(format!("phar error: path \"{}\" is a directory", Shown(&name)))),
                    false => vm.deeper(|vm| hathi_ext_files::try_open(vm, &outside, mode, options, context)),
                };
            }
            _ => locate(vm, url).and_then(|(archive, name)| open_for_reading(vm, archive, name, options)),
        };
        let origin = Origin { wrapper: "phar", kind: "phar stream", mode: mode.into(), uri: url.into() };
        Ok(opened
            .map(|entry| hathi_ext_files::new_stream(vm, Stream::new(Source::Device(Box::new(entry)), parsed, origin))))
    }

    fn status(&self, vm: &mut Vm, url: &[u8]) -> Result<Option<Status>> {
        let Ok((shared, name)) = locate(vm, url) else { return Ok(None) };
        let outside = shared.borrow().mounted(&name);
        match outside {
            Some(outside) => vm.deeper(|vm| Status::quietly(vm, &outside)),
            None => Ok(status(&shared.borrow(), &name, is_protected(vm, &shared)).map(Status)),
        }
    }

    fn list(&self, vm: &mut Vm, url: &[u8]) -> Result<Result<Vec<Str>, String>> {
        if let Some((outside, _)) = mounted(vm, url) {
            return Ok(vm
                .deeper(|vm| hathi_ext_files::names_in(vm, &outside))?
                .map_err(|error| hathi_ext_files::describe(&error)));
        }
        Ok(locate(vm, url).map_err(|reason| format!("{reason}\nphar url \"{}\" is unknown", Shown(url))).and_then(
            |(archive, name)| {
                let archive = archive.borrow();
                archive.is_directory(&name).then(|| archive.list(&name)).ok_or_else(|| "operation failed".into())
            },
        ))
    }

    fn change(&self, vm: &mut Vm, url: &[u8], change: &Change) -> Result<Option<bool>> {
        let outcome = match *change {
            Change::Unlink => changes::unlink(vm, url)?,
            Change::Rename(target) => changes::rename(vm, url, target),
            Change::MakeDirectory { .. } => changes::make_directory(vm, url),
            Change::RemoveDirectory => changes::remove_directory(vm, url),
            Change::Metadata(..) => return Ok(None),
        };
        outcome.map_or_else(|complaint| vm.warning(complaint).map(|()| Some(false)), |()| Ok(Some(true)))
    }
}
