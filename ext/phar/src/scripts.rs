//! Running archives, and what code inside one means by a relative path.

use hathi_vm::prelude::*;

use crate::archive::Shared;
use crate::compression::Compression;
use crate::formats::Format;
use crate::loaded::{load, locate};
use crate::names::{SCHEME, normalized};

/// The code to run for a file: an archive's stub if it is a tar or a zip or is compressed, or else `source` itself.
pub fn runnable(vm: &mut Vm, path: &[u8], source: Vec<u8>) -> Vec<u8> {
    let is_archive = memchr::memmem::find(path, b".phar").is_some() && hathi_ext_files::scheme(path).is_none();
    if !is_archive || (Compression::of_file(&source) == Compression::None && Format::of(path, &source) == Format::Phar)
    {
        return source;
    }
    load(vm, path).ok().map(|archive| archive.borrow().stub.clone()).filter(|stub| !stub.is_empty()).unwrap_or(source)
}

/// The archive that the running code is in, and its entry.
pub fn running(vm: &mut Vm) -> Option<(Shared, Vec<u8>)> {
    let (file, _) = vm.location().filter(|(file, _)| file.starts_with(SCHEME))?;
    locate(vm, &file).ok()
}

/// The URL of what is in the running archive by this relative path, from its root or beside the running entry.
pub fn find_inside(vm: &mut Vm, path: &[u8], is_included: bool) -> Option<Str> {
    if path.is_empty() || path.starts_with(b"/") || hathi_ext_files::scheme(path).is_some() {
        return None;
    }
    let (archive, script) = running(vm)?;
    let (archive, beside) = (archive.borrow(), [&script[..], b"/../", path].concat());
    let candidates = if is_included { [&beside, path] } else { [path, &beside] }.map(normalized);
    let is_there = |name: &&Vec<u8>| archive.has(name) && !(is_included && archive.is_directory(name));
    candidates.iter().find(is_there).map(|name| archive.url(name))
}

/// The one URL of the entry that `include` means by `path`, if it means one.
pub fn resolve_include(vm: &mut Vm, path: &[u8]) -> Option<Str> {
    if !path.starts_with(SCHEME) {
        let url = find_inside(vm, path, true).or_else(|| hathi_ext_files::find_url_to_include(vm, path).ok()?)?;
        return if url.starts_with(SCHEME) { resolve_include(vm, &url) } else { Some(url) };
    }
    let (archive, name) = locate(vm, path).ok()?;
    let archive = archive.borrow();
    archive.has(&name).then(|| archive.url(&name))
}
