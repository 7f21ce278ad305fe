//! Settings from ini files and from `-d`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hathi_ext_core::IniFiles;
use hathi_ext_files::{SyntaxError, parse_ini};
use hathi_vm::prelude::*;

use crate::arguments::{Command, Mode};

/// Reads `php.ini`, then the files in `PHP_INI_SCAN_DIR`, then `-d`.
pub fn configure(vm: &mut Vm, command: &Command) -> crate::Result {
    let from_environment =
        |name| std::env::var_os(name).filter(|value| !command.ignores_default_ini && !value.is_empty());
    let is_served = matches!(command.mode, Mode::Serve(_));
    if is_served {
        vm.configure(b"html_errors", b"1");
    }
    let mut files = IniFiles::default();
    if let Some(path) = command.ini_path.clone().or_else(|| from_environment("PHPRC")).map(PathBuf::from) {
        // As in PHP, a file that is not there sets nothing.
        let found =
            [path.join("php-cli.ini"), path.join("php.ini"), path].into_iter().find(|candidate| candidate.is_file());
        files.loaded = found.map(|path| read(vm, &path.canonicalize().unwrap_or(path))).transpose()?;
        if let Some(path) = &files.loaded {
            vm.configure(b"cfg_file_path", path);
        }
    }
    if let Some(directories) = from_environment("PHP_INI_SCAN_DIR") {
        files.scan_path = Some(Str::new(directories.as_bytes()));
        for directory in std::env::split_paths(&directories) {
            let mut paths: Vec<_> =
                directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
            paths.sort();
            for path in paths
                .iter()
                .filter(|path| path.extension().is_some_and(|extension| extension == "ini") && path.is_file())
            {
                files.scanned.push(read(vm, path)?);
            }
        }
    }
    *vm.state() = files;
    // As PHP's command does, this overrides what a file meant for a web server says.
    for (name, value) in [("max_execution_time", "0"), ("output_buffering", "0"), ("html_errors", "0")] {
        if !is_served && vm.settings.configured.get(name.as_bytes()).is_some() {
            vm.configure(name.as_bytes(), value.as_bytes());
        }
    }
    command.settings.iter().for_each(|setting| define(vm, setting.as_bytes()));
    if !vm.settings.configured.is_empty() {
        vm.run_step(hathi_ext_core::start_request);
    }
    Ok(())
}

/// Applies a file, and gives its name.
fn read(vm: &mut Vm, path: &Path) -> crate::Result<Str> {
    let text = std::fs::read(path).map_err(|error| format!("hathi: {}: {error}", path.display()))?;
    let entries = parse_ini(vm, &text).map_err(|SyntaxError { unexpected, line }| {
        format!("hathi: syntax error, unexpected {unexpected} in {} on line {line}", path.display())
    })?;
    apply(vm, &entries);
    Ok(Str::new(path.as_os_str().as_bytes()))
}

/// `name=value`, where a value that starts with punctuation is taken as it is.
fn define(vm: &mut Vm, setting: &[u8]) {
    let mut parts = setting.splitn(2, |&byte| byte == b'=');
    let (name, text) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"1"));
    let is_expression = text.first().is_some_and(|first| first.is_ascii_alphanumeric() || b"\"'".contains(first));
    match (is_expression && setting.contains(&b'=')).then(|| parse_ini(vm, setting)) {
        Some(Ok(entries)) => apply(vm, &entries),
        _ => vm.configure(name, text),
    }
}

fn apply(vm: &mut Vm, entries: &Array) {
    for (name, value) in entries {
        if let Some(value) = value.as_str() {
            vm.configure(&name.into_str(), value);
        }
    }
}
