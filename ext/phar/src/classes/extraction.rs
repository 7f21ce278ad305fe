//! Writing an archive's entries out as files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hathi_ext_files::as_path;
use hathi_vm::prelude::*;

use super::failure;
use crate::archive::{Archive, Entry};
use crate::names::{is_magic, normalized};

const LONGEST_PATH: usize = 4096;

fn extract_entry(
    archive: &Archive,
    name: &[u8],
    entry: &Entry,
    directory: &[u8],
    overwrites: bool,
) -> Result<(), String> {
    // Normalising keeps a hostile name inside the directory.
    let target = [directory, b"/", &normalized(name)].concat();
    let (path, shown, start) =
        (as_path(&target), Shown(name), |text: &[u8]| Shown(&text[..text.len().min(50)]).to_string());
    let refusal = |reason: &str| format!("Cannot extract \"{shown}\" to \"{}\", {reason}", Shown(&target));
    if target.len() >= LONGEST_PATH {
        let name = if name.len() > 50 { format!("{}...", start(name)) } else { start(name) };
        return Err(format!(
            "Cannot extract \"{name}\" to \"{}...\", extracted filename is too long for filesystem",
            start(&target)
        ));
    } else if !overwrites && !entry.is_directory() && path.exists() {
        return Err(refusal("path already exists"));
    }
    let parent = if entry.is_directory() { path } else { path.parent().unwrap_or(path) };
    fs::create_dir_all(parent)
        .map_err(|_| format!("Cannot extract \"{shown}\", could not create directory \"{}\"", parent.display()))?;
    if entry.is_directory() {
        return Ok(());
    }
    let contents = match archive.follow(name) {
        Some(file) if !file.is_directory() => archive
            .contents(name)
            .map_err(|reason| refusal(&format!("unable to open internal file pointer: {reason}")))?,
        _ => Vec::new(),
    };
    fs::write(path, contents)
        .map_err(|_| format!("Cannot extract \"{shown}\", could not open for writing \"{}\"", path.display()))?;
    fs::set_permissions(path, fs::Permissions::from_mode(entry.permissions))
        .map_err(|_| refusal("setting file permissions failed"))
}

pub fn extract(archive: &Archive, directory: &[u8], files: &Value, overwrites: bool) -> Result<bool> {
    let invalid = |message: String| Err(Error::exception("InvalidArgumentException", message));
    let (path, shown) = (hathi_ext_files::path_argument(1, directory)?, Shown(directory));
    if !as_path(&archive.path).exists() {
        return invalid(format!("Invalid argument, {} cannot be found", archive.path));
    } else if directory.is_empty() {
        return invalid("Invalid argument, extraction path must be non-zero length".into());
    } else if directory.len() >= LONGEST_PATH {
        return invalid(format!(
            "Cannot extract to \"{}...\", destination directory is too long for filesystem",
            Shown(&directory[..50])
        ));
    } else if path.exists() && !path.is_dir() {
        return Err(Error::exception(
            "RuntimeException",
            format!("Unable to use path \"{shown}\" for extraction, it is a file, must be a directory"),
        ));
    }
    fs::create_dir_all(path).map_err(|_| {
        Error::exception("RuntimeException", format!("Unable to create path \"{shown}\" for extraction"))
    })?;
    let wanted: Vec<Value> = files
        .as_array()
        .map_or_else(|| vec![files.clone()], |names| names.values().map(|name| name.deref_value()).collect());
    for given in &wanted {
        if given.as_str().is_none() && !files.is_null() {
            return invalid("Invalid argument, array of filenames to extract contains non-string value".into());
        }
        let matches = |name: &[u8]| {
            given
                .as_str()
                .is_none_or(|given| if given.ends_with(b"/") { name.starts_with(given) } else { name == &given[..] })
        };
        let entries: Vec<_> =
            archive.in_order().into_iter().filter(|(name, _)| matches(name) && !is_magic(&normalized(name))).collect();
        if let Some(name) = given.as_str().filter(|name| entries.is_empty() && archive.mounted(name).is_none()) {
            return Err(failure(format!(
                "phar error: attempted to extract non-existent file or directory \"{name}\" from phar \"{}\"",
                archive.path
            )));
        }
        for (name, entry) in entries {
            let outcome = extract_entry(archive, name, entry, directory, overwrites);
            outcome.map_err(|reason| failure(format!("Extraction from phar \"{}\" failed: {reason}", archive.path)))?;
        }
    }
    Ok(!wanted.is_empty())
}
