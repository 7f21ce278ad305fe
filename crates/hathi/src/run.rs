//! Running and checking scripts.

use std::ffi::OsStr;
use std::io::{BufRead, Read};
use std::os::unix::ffi::OsStrExt;

use hathi::{SourceKind, Str, Vm};
use hathi_bytecode::Scope;

use crate::arguments::{Command, LineProgram};
use crate::request::{STANDARD_INPUT, define_variables};
use crate::{Result, reports};

pub fn unreadable_input(error: std::io::Error) -> String {
    format!("Could not read standard input: {error}")
}

/// A script's source, from standard input if it has no name.
pub fn read(script: Option<&OsStr>) -> Result<Vec<u8>> {
    let Some(script) = script else {
        let mut source = Vec::new();
        return std::io::stdin().read_to_end(&mut source).map(|_| source).map_err(unreadable_input);
    };
    std::fs::read(script).map_err(|_| format!("Could not open input file: {}", script.display()))
}

fn real_name(script: Option<&OsStr>) -> Str {
    let path = script.map(|script| std::fs::canonicalize(script).unwrap_or_else(|_| script.into()));
    Str::new(path.as_ref().map_or(STANDARD_INPUT, |path| path.as_os_str().as_bytes()))
}

/// Runs the file that a setting names, if it names one, and tells whether the program goes on.
fn run_automatic(vm: &mut Vm, setting: &str) -> bool {
    let file = vm.ini(setting).filter(|file| !file.is_empty());
    file.is_none_or(|file| vm.run_step(|vm| vm.include(hathi_bytecode::Include::Require, &file).map(drop)))
}

pub fn script(vm: &mut Vm, command: &Command) -> Result {
    let script = command.script.as_deref();
    let source = hathi_ext_phar::runnable(vm, &real_name(script), read(script)?);
    define_variables(vm, script, &command.arguments);
    if run_automatic(vm, "auto_prepend_file") && vm.run_main(&source, &real_name(script), SourceKind::File) {
        run_automatic(vm, "auto_append_file");
    }
    Ok(())
}

fn run_code(vm: &mut Vm, code: &OsStr, name: &str) -> bool {
    vm.run_main(code.as_bytes(), &Str::new(name.as_bytes()), SourceKind::Eval)
}

pub fn code(vm: &mut Vm, command: &Command, code: &OsStr) {
    define_variables(vm, None, &command.arguments);
    vm.run_main(code.as_bytes(), &Str::new(b"Command line code"), SourceKind::Command);
}

pub fn lines(vm: &mut Vm, command: &Command, program: &LineProgram) -> Result {
    let file = program.file.as_deref();
    let script = file.map(|file| read(Some(file)).map(|source| (source, real_name(Some(file))))).transpose()?;
    define_variables(vm, file, &command.arguments);
    if !program.begin.as_ref().is_none_or(|code| run_code(vm, code, "Command line begin code")) {
        return Ok(());
    }
    for (number, line) in (1i64..).zip(std::io::stdin().lock().split(b'\n')) {
        let line = line.map_err(unreadable_input)?;
        let goes_on = vm.run_step(|vm| {
            vm.set_variable(Scope::Global, &Str::intern(b"argn"), line.strip_suffix(b"\r").unwrap_or(&line).into())?;
            vm.set_variable(Scope::Global, &Str::intern(b"argi"), number.into())
        }) && program.code.as_ref().is_none_or(|code| run_code(vm, code, "Command line run code"))
            && script.as_ref().is_none_or(|(source, name)| vm.run_main(source, name, SourceKind::File));
        if !goes_on {
            return Ok(());
        }
    }
    if let Some(code) = &program.end {
        run_code(vm, code, "Command line end code");
    }
    Ok(())
}

pub fn lint(vm: &mut Vm, command: &Command) -> Result {
    for script in [command.script.as_deref()].into_iter().chain(command.arguments.iter().map(|other| Some(&**other))) {
        let Ok(source) = read(script).inspect_err(|message| reports::fail(vm, message)) else { continue };
        let name = Str::new(script.map_or(STANDARD_INPUT, OsStr::as_bytes));
        let compiles = vm.run_step(|vm| {
            let script = vm.host.clone().compile(vm, &source, &name, SourceKind::File)?;
            vm.raise_compile_warnings(&script.warnings, &name)
        });
        reports::line(
            vm,
            &format!("{} {name}", if compiles { "No syntax errors detected in" } else { "Errors parsing" }),
        );
    }
    Ok(())
}
