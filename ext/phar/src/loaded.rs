//! The archives that a program has opened, and finding the one that a URL names.

use std::cell::RefCell;
use std::rc::Rc;

use hathi_ext_files::as_path;
use hathi_vm::Table;
use hathi_vm::prelude::*;

use crate::archive::{Archive, Shared};
use crate::formats::{self, Format};
use crate::names::{self, SCHEME, absolute, normalized};

#[derive(Default)]
pub struct Loaded {
    /// By real path.
    pub archives: Table<Shared>,
    pub aliases: Table<Shared>,
}

/// A setting that a program can turn on, but not off.
fn is_guarded(vm: &Vm, name: &str) -> bool {
    let is_on = |value: &[u8]| !matches!(&*value.to_ascii_lowercase(), b"" | b"0" | b"off" | b"no" | b"false");
    vm.ini_flag(name) || vm.startup_ini(name.as_bytes()).is_some_and(|value| is_on(&value))
}

pub fn is_read_only(vm: &Vm) -> bool {
    is_guarded(vm, "phar.readonly")
}

pub fn is_protected(vm: &Vm, archive: &Shared) -> bool {
    !archive.borrow().is_data && is_read_only(vm)
}

pub fn register(vm: &mut Vm, archive: Archive) -> Shared {
    let (path, archive) = (archive.path.clone(), Rc::new(RefCell::new(archive)));
    vm.state::<Loaded>().archives.insert(path, archive.clone());
    archive
}

pub fn forget(vm: &mut Vm, archive: &Shared) {
    drop_aliases(vm, archive);
    vm.state::<Loaded>().archives.remove(&archive.borrow().path);
}

pub fn drop_aliases(vm: &mut Vm, archive: &Shared) {
    let aliases = &mut vm.state::<Loaded>().aliases;
    let own: Vec<Str> =
        aliases.iter().filter(|(_, other)| Rc::ptr_eq(other, archive)).map(|(alias, _)| alias.clone()).collect();
    own.iter().for_each(|alias| drop(aliases.remove(alias)));
}

/// Gives an archive an alias, or names the archive in use that has it.
pub fn claim_alias(vm: &mut Vm, archive: &Shared, alias: &Str) -> Result<(), Str> {
    if let Some(other) =
        vm.state::<Loaded>().aliases.get_str(alias).filter(|other| !Rc::ptr_eq(other, archive)).cloned()
    {
        if crate::classes::is_in_use(vm, &other, None) {
            return Err(other.borrow().path.clone());
        }
        forget(vm, &other);
    }
    if !alias.is_empty() {
        vm.state::<Loaded>().aliases.insert(alias.clone(), archive.clone());
    }
    Ok(())
}

/// Gives an archive an alias for as long as the program runs.
pub fn lend_alias(vm: &mut Vm, archive: &Shared, alias: &Str) -> Result<(), String> {
    let (path, own) = (archive.borrow().path.clone(), archive.borrow().alias.clone());
    if !names::is_alias(alias) {
        return Err(format!("Invalid alias \"{alias}\" specified for phar \"{path}\""));
    } else if !own.is_empty() && own != *alias {
        return Err(format!(
            "alias \"{alias}\" is already used for archive \"{path}\" cannot be overloaded with \"{path}\""
        ));
    }
    let taken = |other| {
        format!("alias \"{alias}\" is already used for archive \"{other}\" cannot be overloaded with \"{path}\"")
    };
    if let Err(other) = claim_alias(vm, archive, alias) {
        if archive.borrow().is_new {
            forget(vm, archive);
        }
        return Err(taken(other));
    }
    archive.borrow_mut().temporary_alias = alias.clone();
    Ok(())
}

/// The archive in a file, or why there is none.
pub fn load(vm: &mut Vm, name: &[u8]) -> Result<Shared, String> {
    let unreadable = || format!("unable to open phar for reading \"{}\"", Shown(name));
    let path = absolute(name).ok_or_else(unreadable)?;
    if let Some(archive) = vm.state::<Loaded>().archives.get_str(&path) {
        return Ok(archive.clone());
    }
    let bytes = std::fs::read(as_path(&path))
        .ok()
        .filter(|_| hathi_ext_files::is_within_reach(vm, &path))
        .ok_or_else(unreadable)?;
    let archive = formats::read(path.clone(), bytes, is_guarded(vm, "phar.require_hash"))?;
    let (alias, format) = (archive.alias.clone(), archive.format);
    let archive = register(vm, archive);
    if claim_alias(vm, &archive, &alias).is_err() {
        forget(vm, &archive);
        return Err(match format {
            Format::Phar => format!("Cannot open archive \"{path}\", alias is already in use by existing archive"),
            Format::Tar => format!("phar error: Unable to add tar-based phar \"{path}\", alias is already in use"),
            Format::Zip => format!(
                "phar error: Unable to add zip-based phar \"{path}\" with implicit alias, alias is already in use"
            ),
        });
    }
    Ok(archive)
}

/// The archive in a file, or a new one whose format follows from its name.
pub fn load_or_create(vm: &mut Vm, name: &[u8], is_data: bool) -> Result<Shared, String> {
    let unfit = || match hathi_ext_files::scheme(name) {
        Some(_) => format!(
            "Cannot create a phar archive from a URL like \"{}\". Phar objects can only be created from local files",
            Shown(name)
        ),
        None => format!(
            "Cannot create phar '{}', file extension (or combination) not recognised or the directory does not exist",
            Shown(name)
        ),
    };
    let path = absolute(name).filter(|path| !as_path(path).is_dir()).ok_or_else(unfit)?;
    if path.len() >= 4096 || !hathi_ext_files::is_within_reach(vm, &path) {
        return Err("Phar creation or opening failed".into());
    }
    let known = vm.state::<Loaded>().archives.get_str(&path).cloned();
    if !names::is_fit(name, is_data) && known.as_ref().is_none_or(|known| known.borrow().is_data != is_data) {
        return Err(unfit());
    }
    let has = |part: &[u8]| names::base_name(name).split(|&byte| byte == b'.').skip(1).any(|other| other == part);
    let format = if has(b"zip") {
        Format::Zip
    } else if has(b"tar") || is_data {
        Format::Tar
    } else {
        Format::Phar
    };
    if known.is_some() || as_path(&path).metadata().is_ok_and(|status| status.len() > 0) {
        let archive = load(vm, name)?;
        let (found, lacks_stub) = (archive.borrow().format, archive.borrow().is_data);
        if known.is_none() && found == Format::Phar && format != found {
            let (kind, noun) = (format.name(), if format == Format::Zip { "phar " } else { "" });
            return Err(format!(
                "phar {kind} error: {noun}\"{}\" already exists as a regular phar and must be deleted from disk prior to creating as a {kind}-based phar",
                Shown(name)
            ));
        } else if lacks_stub && !is_data && is_read_only(vm) {
            return Err(format!(
                "'{path}' is not a phar archive. Use PharData::__construct() for a standard zip or tar archive"
            ));
        } else if lacks_stub && !is_data {
            let mut archive = archive.borrow_mut();
            (archive.is_data, archive.stub) = (false, found.default_stub());
        }
        return Ok(archive);
    } else if !is_data && is_read_only(vm) {
        return Err(format!("creating archive \"{}\" disabled by the php.ini setting phar.readonly", Shown(name)));
    }
    let stub = if is_data { Vec::new() } else { format.default_stub() };
    Ok(register(vm, Archive { path, format, is_data, stub, version: 0x1110, is_new: true, ..Archive::default() }))
}

/// Splits a URL into the name of its archive and that of its entry. The archive is the shortest start that is an
/// alias, a known archive or a file; failing that, one that is named as an archive.
pub fn split<'a>(vm: &mut Vm, url: &'a [u8]) -> Option<(&'a [u8], Vec<u8>)> {
    let (rest, loaded) = (url.get(SCHEME.len()..)?, vm.state::<Loaded>());
    let starts = (1..=rest.len()).filter(|&end| matches!(rest.get(end), None | Some(b'/'))).map(|end| &rest[..end]);
    let is_known = |start: &&[u8]| loaded.archives.get(start).is_some() || loaded.aliases.get(start).is_some();
    let is_file = |start: &&[u8]| {
        as_path(start).is_file() || absolute(start).is_some_and(|path| loaded.archives.get_str(&path).is_some())
    };
    let is_named = |start: &&[u8]| names::is_executable(start) && !as_path(start).is_dir();
    let start = starts
        .clone()
        .find(is_known)
        .or_else(|| starts.clone().find(is_file))
        .or_else(|| starts.clone().find(is_named))?;
    Some((start, normalized(&rest[start.len()..])))
}

/// The open archive that has this path or alias.
pub fn known(vm: &mut Vm, name: &[u8]) -> Option<Shared> {
    let loaded = vm.state::<Loaded>();
    loaded
        .archives
        .get(name)
        .or_else(|| loaded.aliases.get(name))
        .or_else(|| loaded.archives.get_str(&absolute(name)?))
        .cloned()
}

pub fn invalid_url(url: &[u8]) -> String {
    match url.len() > SCHEME.len() {
        true => format!("phar error: invalid url or non-existent phar \"{}\"", Shown(url)),
        false => "phar error: no directory in \"phar://\", must have at least phar:/// for root directory (always use full path to a new phar)".into(),
    }
}

/// The existing archive that a URL names, and the name of the entry.
pub fn locate(vm: &mut Vm, url: &[u8]) -> Result<(Shared, Vec<u8>), String> {
    let (file, name) = split(vm, url).ok_or_else(|| invalid_url(url))?;
    match known(vm, file) {
        Some(archive) => Ok((archive, name)),
        None if as_path(file).is_file() => Ok((load(vm, file)?, name)),
        None => Err(invalid_url(url)),
    }
}

php_exports! {
    settings: "phar.readonly" = "1", "phar.require_hash" = "1";
}
