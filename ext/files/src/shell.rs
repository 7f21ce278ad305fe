//! Environment variables, and running commands in the shell.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use hathi_ops::is_space;
use hathi_vm::prelude::*;

use crate::system::path_argument;

/// This VM's copy of the environment; `putenv` leaves the process's own alone.
struct Environment(Array);

impl Default for Environment {
    fn default() -> Self {
        Self(
            std::env::vars_os()
                .map(|(name, value)| (Key::normalized(name.into_vec().into()), value.into_vec()))
                .collect(),
        )
    }
}

/// On the command line there is no server whose variables `$local_only` would pass over.
#[php_function(or_false, returns = "array|string|false")]
fn getenv(vm: &mut Vm, #[default(null)] name: Option<&Str>, #[default(false)] _local_only: bool) -> Option<Value> {
    let variables = &vm.state::<Environment>().0;
    name.map_or_else(|| Some(variables.into()), |name| variables.get(KeyRef::normalized(name)).map(Value::from))
}

#[php_function]
fn putenv(vm: &mut Vm, assignment: &[u8]) -> Result<bool> {
    let mut parts = assignment.splitn(2, |&byte| byte == b'=');
    let name =
        parts.next().filter(|name| !name.is_empty()).ok_or_else(|| Error::argument(1, "must have a valid syntax"))?;
    let (variables, name) = (&mut vm.state::<Environment>().0, KeyRef::normalized_bytes(name));
    match parts.next() {
        Some(value) => variables.set(name, value),
        None => drop(variables.remove(name)),
    }
    Ok(true)
}

/// The environment as `putenv` has left it.
pub fn environment(vm: &mut Vm) -> Array {
    vm.state::<Environment>().0.clone()
}

/// A command that gets this VM's environment.
pub fn program(vm: &mut Vm, name: &[u8]) -> Command {
    crate::status::forget_tree(vm);
    let mut command = Command::new(OsStr::from_bytes(name));
    command.env_clear();
    for (name, value) in vm.state::<Environment>().0.iter() {
        command.env(OsStr::from_bytes(&name.into_str()), OsStr::from_bytes(value.as_str().map_or(&[], Str::as_bytes)));
    }
    command
}

pub fn shell(vm: &mut Vm, line: &[u8]) -> Command {
    let mut shell = program(vm, b"/bin/sh");
    shell.arg("-c").arg(OsStr::from_bytes(line));
    shell
}

/// What the command printed, or `None` if it could not be started.
fn run(vm: &mut Vm, command: &[u8], result_code: Option<&Ref>) -> Result<Option<Vec<u8>>> {
    if command.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    path_argument(1, command)?;
    vm.flush_output()?;
    let Ok(output) = shell(vm, command).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output() else {
        return vm.warning(format!("Unable to fork [{}]", Shown(command))).map(|()| None);
    };
    if let Some(result_code) = result_code {
        vm.assign(result_code, output.status.code().unwrap_or(output.status.into_raw()))?;
    }
    Ok(Some(output.stdout))
}

fn lines(output: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    let trimmed =
        |line| <[u8]>::split_at(line, line.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)).0;
    output.split_inclusive(|&byte| byte == b'\n').map(trimmed)
}

fn last_line(output: &[u8]) -> Str {
    Str::new(lines(output).next_back().unwrap_or_default())
}

#[php_function(or_false)]
fn exec(
    vm: &mut Vm,
    command: &[u8],
    #[default(null)] output: Option<&Ref>,
    #[default(null)] result_code: Option<&Ref>,
) -> Result<Option<Str>> {
    let Some(printed) = run(vm, command, result_code)? else { return Ok(None) };
    if let Some(output) = output {
        let mut all = output.get().into_array().unwrap_or_default();
        all.extend(lines(&printed).map(Value::from));
        vm.assign(output, all)?;
    }
    Ok(Some(last_line(&printed)))
}

#[php_function(or_false)]
fn system(vm: &mut Vm, command: &[u8], #[default(null)] result_code: Option<&Ref>) -> Result<Option<Str>> {
    run(vm, command, result_code)?.map(|printed| vm.echo(&printed).map(|()| last_line(&printed))).transpose()
}

#[php_function(returns = "?false")]
fn passthru(vm: &mut Vm, command: &[u8], #[default(null)] result_code: Option<&Ref>) -> Result<Option<bool>> {
    Ok(system(vm, command, result_code)?.is_none().then_some(false))
}

#[php_function(or_false, returns = "string|false|null")]
fn shell_exec(vm: &mut Vm, command: &[u8]) -> Result<Option<Value>> {
    Ok(run(vm, command, None)?.map(|printed| Some(printed).filter(|printed| !printed.is_empty()).into()))
}

#[php_function(pure)]
fn escapeshellarg(arg: &[u8]) -> Result<Vec<u8>> {
    path_argument(1, arg)?;
    Ok([b"'", &arg.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..])[..], b"'"].concat())
}

#[php_function(pure)]
fn escapeshellcmd(command: &[u8]) -> Result<Vec<u8>> {
    path_argument(1, command)?;
    let (mut out, mut open_quote) = (Vec::new(), None);
    for (at, &byte) in command.iter().enumerate() {
        let is_quote = matches!(byte, b'"' | b'\'');
        let is_paired = is_quote && open_quote.map_or_else(|| command[at + 1..].contains(&byte), |open| open == byte);
        if is_paired {
            open_quote = open_quote.xor(Some(byte));
        } else if is_quote || b"#&;`|*?~<>^()[]{}$\\\n\xff".contains(&byte) {
            out.push(b'\\');
        }
        out.push(byte);
    }
    Ok(out)
}

php_exports! {
    functions: getenv, putenv, exec, system, passthru, shell_exec, escapeshellarg, escapeshellcmd;
}
