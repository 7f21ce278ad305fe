//! The `files` save handler: one file for each session, locked while the session is open.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use hathi_ext_files::{as_path, describe};
use hathi_vm::prelude::*;

use crate::{failure, id, session};

const PREFIX: &[u8] = b"sess_";

pub struct Files {
    directory: PathBuf,
    /// How many of an ID's first characters name a subdirectory.
    depth: usize,
    mode: u32,
    open: Option<(Str, File)>,
}

/// `save_path` is `[depth;[mode;]]directory`.
pub fn open(vm: &mut Vm, save_path: &[u8]) -> Result<bool> {
    let temporary;
    let mut parts: Vec<_> = save_path.splitn(3, |&byte| byte == b';').collect();
    let mut directory = parts.pop().unwrap_or_default();
    if save_path.is_empty() {
        temporary = vm.call_function("sys_get_temp_dir", [])?.into_str().unwrap_or_default();
        directory = &temporary;
        if !hathi_ext_files::allows(vm, directory)? {
            return Ok(false);
        }
    }
    let Ok(depth) = usize::try_from(parts.first().map_or(0, |depth| hathi_ops::str_to_int(depth))) else {
        return vm.raise(Level::WARNING, "The first parameter in session.save_path is invalid").map(|()| false);
    };
    let octal = |text: &&[u8]| {
        let mut digits = text.iter().map_while(|&byte| char::from(byte).to_digit(8));
        digits.try_fold(0, |mode, digit| Some(mode * 8 + digit).filter(|&mode| mode <= 0o7777))
    };
    let Some(mode) = parts.get(1).map_or(Some(0o600), octal) else {
        return vm.raise(Level::WARNING, "The second parameter in session.save_path is invalid").map(|()| false);
    };
    session(vm).files = Some(Files { directory: as_path(directory).into(), depth, mode, open: None });
    Ok(true)
}

fn explain(action: &str, error: &io::Error) -> String {
    format!("{action} failed: {} ({})", describe(error), error.raw_os_error().unwrap_or_default())
}

impl Files {
    fn path(&self, id: &[u8]) -> Option<PathBuf> {
        let mut path = self.directory.clone();
        (id::is_valid(id) && id.len() > self.depth).then(|| {
            path.extend(id[..self.depth].chunks(1).map(as_path));
            path.join(as_path(&[PREFIX, id].concat()))
        })
    }

    fn locked(&mut self, id: &Str) -> Result<&mut File, String> {
        if let Some(open) = self.open.take().filter(|(open, _)| open == id) {
            return Ok(&mut self.open.insert(open).1);
        } else if !id::is_valid(id) {
            return Err("Session ID is too long or contains illegal characters. Only the A-Z, a-z, 0-9, \"-\", and \",\" characters are allowed".into());
        }
        let path = self.path(id).ok_or("Failed to create session data file path. Too short session ID, invalid save_path or path length exceeds 4096 characters")?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false).mode(self.mode).custom_flags(libc::O_NOFOLLOW);
        let file =
            options.open(&path).map_err(|error| explain(&format!("open({}, O_RDWR)", path.display()), &error))?;
        // In a shared directory, another user could have planted the file.
        let (owner, user) = (file.metadata().map_or(0, |status| status.uid()), rustix::process::geteuid());
        if owner != 0 && owner != user.as_raw() && !user.is_root() {
            return Err("Session data file is not created by your uid".into());
        }
        while file.lock().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        Ok(&mut self.open.insert((id.clone(), file)).1)
    }

    pub fn exists(&self, id: &[u8]) -> bool {
        self.path(id).is_some_and(|path| path.exists())
    }

    pub fn destroy(&mut self, id: &[u8]) -> bool {
        self.open = None;
        self.path(id).is_some_and(|path| std::fs::remove_file(&path).is_ok() || !path.exists())
    }
}

fn with_file<T>(vm: &mut Vm, id: &Str, name: &str, act: impl FnOnce(&mut File) -> io::Result<T>) -> Result<Option<T>> {
    let Some(files) = &mut session(vm).files else { return Ok(None) };
    match files.locked(id).and_then(|file| act(file).map_err(|error| explain(name, &error))) {
        Ok(result) => Ok(Some(result)),
        Err(message) => failure(vm, message),
    }
}

pub fn read(vm: &mut Vm, id: &Str) -> Result<Option<Str>> {
    with_file(vm, id, "Read", |file| {
        let mut data = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut data)).map(|_| Str::new(&data))
    })
}

pub fn write(vm: &mut Vm, id: &Str, data: &[u8]) -> Result<bool> {
    let write = |file: &mut File| file.write_all_at(data, 0).and_then(|()| file.set_len(data.len() as u64));
    Ok(with_file(vm, id, "Write", write)?.is_some())
}

pub fn touch(vm: &mut Vm, id: &Str) -> Result<bool> {
    Ok(with_file(vm, id, "Write", |file| file.set_modified(SystemTime::now()))?.is_some())
}

/// Removes the sessions older than `lifetime` seconds, and counts them. Subdirectories are left to the administrator.
pub fn collect(vm: &mut Vm, lifetime: i64) -> Result<Option<i64>> {
    let Some(Files { directory, depth: 0, .. }) = &session(vm).files else { return Ok(None) };
    let entries = match directory.read_dir() {
        Ok(entries) => entries.flatten().filter(|entry| entry.file_name().as_bytes().starts_with(PREFIX)),
        Err(error) => {
            let message = explain(&format!("ps_files_cleanup_dir: opendir({})", directory.display()), &error);
            return vm.notice(message).map(|()| None);
        }
    };
    let now = crate::headers::now();
    let expired = entries.filter(|entry| entry.metadata().is_ok_and(|status| now - status.mtime() > lifetime));
    Ok(Some(expired.filter(|entry| std::fs::remove_file(entry.path()).is_ok()).count() as i64))
}
