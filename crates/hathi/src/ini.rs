//! Settings from an ini file and from `-d`.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use hathi_ext_files::{SyntaxError, parse_ini};
use hathi_vm::prelude::*;

use crate::arguments::Command;

/// Reads the file that `-c` or `PHPRC` names, and then `-d`.
pub fn configure(vm: &mut Vm, command: &Command) -> Result<(), String> {
    let default = || std::env::var_os("PHPRC").filter(|_| !command.ignores_default_ini);
    if let Some(mut path) = command.ini_path.clone().or_else(default).map(PathBuf::from) {
        if path.is_dir() {
            path.push("php.ini");
        }
        // As in PHP, a file that is not there sets nothing.
        let text = std::fs::read(&path).unwrap_or_default();
        let entries = parse_ini(vm, &text).map_err(|SyntaxError { unexpected, line }| {
            format!("hathi: syntax error, unexpected {unexpected} in {} on line {line}", path.display())
        })?;
        apply(vm, &entries);
    }
    for setting in command.settings.iter().map(|setting| setting.as_bytes()) {
        let mut parts = setting.splitn(2, |&byte| byte == b'=');
        let (name, text) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"1"));
        let is_expression = text.first().is_some_and(|first| first.is_ascii_alphanumeric() || b"\"'".contains(first));
        match is_expression.then(|| parse_ini(vm, setting)) {
            Some(Ok(entries)) => apply(vm, &entries),
            _ => vm.configure(name, text),
        }
    }
    Ok(())
}

fn apply(vm: &mut Vm, entries: &Array) {
    for (name, value) in entries {
        if let Some(value) = value.as_str() {
            vm.configure(&name.into_str(), value);
        }
    }
}
