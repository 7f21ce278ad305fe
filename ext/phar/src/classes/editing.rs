//! Changing an archive's entries, stub and alias.

use std::os::unix::fs::MetadataExt;

use hathi_ext_files::{path_argument, read_all, try_open};
use hathi_vm::prelude::*;

use super::{bad_call, failure, save, unexpected};
use crate::archive::{Entry, Shared};
use crate::formats::{self, ALIAS, Format, HALT, STUB};
use crate::loaded::{claim_alias, drop_aliases, is_protected};
use crate::names::{self, checked, is_magic};
use crate::wrapper::writable_name;

const LONGEST_INDEX: usize = 400;

/// The permissions of a new entry.
pub fn masked(vm: &mut Vm, permissions: u32) -> Result<u32> {
    Ok(permissions & 0o777 & !(vm.call_function("umask", [])?.as_int().unwrap_or(0) as u32))
}

/// The rest of a stream, and the permissions that an entry made of it gets.
pub fn drain(vm: &mut Vm, stream: &Resource) -> Result<(Vec<u8>, u32)> {
    let status = hathi_ext_files::borrow(stream)?.file().and_then(|file| file.metadata().ok());
    let permissions = status.map_or_else(|| masked(vm, 0o666), |status| Ok(status.mode() & 0o777))?;
    Ok((read_all(vm, stream, usize::MAX)?.unwrap_or_default().to_vec(), permissions))
}

/// Adds a file, without saving.
pub fn put(archive: &Shared, given: &[u8], (contents, permissions): (Vec<u8>, u32)) -> Result<()> {
    if is_magic(given.strip_prefix(b"/").unwrap_or(given)) {
        return Err(bad_call("Cannot create any files in magic \".phar\" directory"));
    }
    let refusal = |reason| bad_call(format!("Entry {} does not exist and cannot be created: {reason}", Shown(given)));
    let mut archive = archive.borrow_mut();
    let name = writable_name(&archive, given).map_err(refusal)?;
    archive.put(name, contents, permissions);
    Ok(())
}

/// Adds a file, and saves.
pub fn add(vm: &mut Vm, archive: &Shared, name: &[u8], contents: (Vec<u8>, u32)) -> Result<()> {
    if is_protected(vm, archive) {
        let (name, path) = (Shown(name), archive.borrow().path.clone());
        let reason = format!(
            "phar error: file \"{name}\" in phar \"{path}\" cannot be opened for writing, disabled by ini setting"
        );
        return Err(bad_call(format!("Entry {name} does not exist and cannot be created: {reason}")));
    }
    put(archive, name, contents).and_then(|()| save(archive))
}

pub fn add_file(vm: &mut Vm, archive: &Shared, filename: &[u8], local_name: Option<&[u8]>) -> Result<()> {
    path_argument(1, filename).and(path_argument(2, local_name.unwrap_or_default()))?;
    let unopened = |_| {
        Error::exception(
            "RuntimeException",
            format!("phar error: unable to open file \"{}\" to add to phar archive", Shown(filename)),
        )
    };
    let stream = try_open(vm, filename, b"rb", 0, None)?.map_err(unopened)?;
    let contents = drain(vm, &stream)?;
    add(vm, archive, local_name.unwrap_or(filename), contents)
}

pub fn add_directory(vm: &mut Vm, archive: &Shared, given: &[u8]) -> Result<()> {
    path_argument(1, given)?;
    let refusal =
        |reason| bad_call(format!("Directory {} does not exist and cannot be created: {reason}", Shown(given)));
    let name = checked(given)
        .map_err(|fault| refusal(format!("phar error: invalid path \"{}\" contains {fault}", Shown(given))))?;
    if is_magic(name) {
        return Err(bad_call("Cannot create a directory in magic \".phar\" directory"));
    } else if is_protected(vm, archive) {
        return Err(refusal(format!(
            "phar error: file \"{}\" in phar \"{}\" cannot be opened for writing, disabled by ini setting",
            Shown(name),
            archive.borrow().path
        )));
    } else if archive.borrow().entries.get(name).is_some_and(|entry| !entry.is_directory()) {
        return Err(refusal(format!("phar error: path \"{}\" exists and is a not a directory", Shown(name))));
    }
    archive.borrow_mut().insert(name, Entry::directory());
    save(archive)
}

/// Refuses the names that `$archive[$name] = ...` may not have.
pub fn refuse_magic(archive: &Shared, name: &[u8]) -> Result<()> {
    let direct = |what, method| {
        format!("Cannot set {what} \"{}\" directly in phar \"{}\", use {method}", Shown(name), archive.borrow().path)
    };
    match name {
        STUB => Err(bad_call(direct("stub", "setStub"))),
        ALIAS => Err(bad_call(direct("alias", "setAlias"))),
        _ if is_magic(name) => Err(bad_call("Cannot set any files or directories in magic \".phar\" directory")),
        _ => Ok(()),
    }
}

pub fn copy(shared: &Shared, from: &[u8], to: &[u8]) -> Result<()> {
    path_argument(1, from).and(path_argument(2, to))?;
    let mut archive = shared.borrow_mut();
    let (source, target, path) = (Shown(from), Shown(to), archive.path.clone());
    let refusal =
        |reason| Err(unexpected(format!("file \"{source}\" cannot be copied to file \"{target}\", {reason} {path}")));
    match (archive.entries.get(from).map(Entry::duplicate), checked(to)) {
        _ if is_magic(from) => refusal("cannot copy Phar meta-file in"),
        (_, Ok(name)) if is_magic(name) => refusal("cannot copy to Phar meta-file in"),
        (None, _) => refusal("file does not exist in"),
        (_, Err(fault)) => Err(unexpected(format!(
            "file \"{target}\" contains invalid characters {fault}, cannot be copied from \"{source}\" in phar {path}"
        ))),
        (_, Ok(name)) if archive.has(name) => refusal("file must not already exist in phar"),
        (Some(entry), Ok(name)) => {
            archive.insert(name, entry);
            archive.save().map_err(failure)
        }
    }
}

/// Refuses to give an archive of data `what` only executable ones have.
pub fn require_executable(archive: &Shared, what: &str) -> Result<()> {
    let archive = archive.borrow();
    if archive.is_data {
        Err(unexpected(format!("A Phar {what} cannot be set in a plain {} archive", archive.format.name())))
    } else {
        Ok(())
    }
}

pub fn set_stub(shared: &Shared, text: &[u8]) -> Result<()> {
    let mut archive = shared.borrow_mut();
    let Some(halt) = text.windows(HALT.len()).position(|part| part.eq_ignore_ascii_case(HALT)) else {
        return Err(failure(match archive.format {
            Format::Phar => format!("illegal stub for phar \"{}\" (__HALT_COMPILER(); is missing)", archive.path),
            other => format!("illegal stub for {}-based phar \"{}\"", other.name(), archive.path),
        }));
    };
    archive.stub = [&text[..halt], HALT, b" ?>\r\n"].concat();
    archive.save().map_err(failure)
}

pub fn starting_stub(index: Option<&[u8]>, web_index: Option<&[u8]>) -> Result<Vec<u8>, String> {
    let [index, web_index] = [index, web_index].map(|name| name.unwrap_or(b"index.php"));
    match [("", index), ("web ", web_index)].into_iter().find(|(_, name)| name.len() > LONGEST_INDEX) {
        Some((kind, name)) => Err(format!(
            "Illegal {kind}filename passed in for stub creation, was {} characters long, and only {LONGEST_INDEX} or less is allowed",
            name.len()
        )),
        None => Ok(formats::starting_stub(index, web_index)),
    }
}

pub fn set_alias(vm: &mut Vm, archive: &Shared, alias: &Str) -> Result<()> {
    require_executable(archive, "alias")?;
    if !names::is_alias(alias) {
        return Err(unexpected(format!("Invalid alias \"{alias}\" specified for phar \"{}\"", archive.borrow().path)));
    }
    let taken = |other| {
        failure(format!(
            "alias \"{alias}\" is already used for archive \"{other}\" and cannot be used for other archives"
        ))
    };
    claim_alias(vm, archive, alias).map_err(taken)?;
    drop_aliases(vm, archive);
    claim_alias(vm, archive, alias).map_err(taken)?;
    archive.borrow_mut().alias = alias.clone();
    save(archive)
}
