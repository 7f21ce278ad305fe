//! Child processes with pipes to them.

use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use command_fds::{CommandFdExt, FdMapping};
use hathi_vm::prelude::*;
use rustix::process::{Pid, Signal};

use crate::handle::{borrow, fclose, invalid_stream};
use crate::open::{Open, STREAM, fopen, new_resource, pipe_stream};
use crate::shell::{program, shell};
use crate::system::{as_path, describe, path_argument};

#[derive(Trace)]
struct Process {
    #[trace(skip)]
    child: Child,
    command: Str,
    /// Our ends of its pipes, which close with it.
    pipes: Vec<Slot>,
}

impl Drop for Process {
    /// Reaps a child that has ended; one that still runs is left to it.
    fn drop(&mut self) {
        self.pipes.iter().filter_map(|pipe| pipe.get().into_resource()).for_each(|pipe| pipe.close());
        self.child.try_wait().ok();
    }
}

fn exit_code(status: std::io::Result<ExitStatus>) -> i64 {
    status.map_or(-1, |status| status.code().unwrap_or(status.into_raw()).into())
}

fn process<'a>(vm: &Vm, resource: &'a Resource) -> Result<std::cell::RefMut<'a, Process>> {
    let invalid = || format!("{}(): supplied resource is not a valid process resource", vm.running_name());
    resource.state_mut().ok_or_else(|| Error::type_error(invalid()))
}

/// The child's end of a descriptor, and ours with its mode if it is a pipe.
type Ends = (OwnedFd, Option<(OwnedFd, &'static str)>);

fn pipe(child_writes: bool) -> std::io::Result<Ends> {
    let (reader, writer) = std::io::pipe()?;
    Ok(if child_writes {
        (writer.into(), Some((reader.into(), "r")))
    } else {
        (reader.into(), Some((writer.into(), "w")))
    })
}

/// The pseudo-terminal that all the `pty` entries of one list share.
#[derive(Default)]
struct Terminal(Option<nix::pty::OpenptyResult>);

impl Terminal {
    fn try_clone_ends(&mut self) -> std::io::Result<Ends> {
        let ends = self.0.take().map_or_else(|| nix::pty::openpty(None, None), Ok)?;
        let ends = self.0.insert(ends);
        Ok((ends.slave.try_clone()?, Some((ends.master.try_clone()?, "r+b"))))
    }
}

/// What one entry of a descriptor list asks for, or `None` after a warning.
fn descriptor(vm: &mut Vm, entry: &Value, earlier: &[FdMapping], terminal: &mut Terminal) -> Result<Option<Ends>> {
    let duplicate = |of: &dyn AsFd| of.as_fd().try_clone_to_owned().map(|fd| (fd, None));
    let invalid = invalid_stream(vm);
    let of_stream = |stream: &Resource| -> Result<_> {
        let not_a_file = || Err(std::io::Error::other("Cannot represent the stream as a File Descriptor"));
        Ok(borrow(&crate::unfiltered(stream))
            .map_err(|_| invalid)?
            .file()
            .map_or_else(not_a_file, |file| duplicate(file)))
    };
    let mut part = |index: i64, missing: &str| {
        let part = entry.as_array().and_then(|parts| parts.get(index));
        vm.to_str(&part.ok_or_else(|| Error::value_error(format!("Missing {missing}")))?.deref_value())
    };
    let ends = match entry.view() {
        View::Resource(stream) => of_stream(stream)?,
        View::Array(_) => match &*part(0, "handle qualifier")? {
            b"pipe" => pipe(part(1, "mode parameter for 'pipe'")?.starts_with(b"w")),
            b"socket" => UnixStream::pair().map(|(theirs, ours)| (theirs.into(), Some((ours.into(), "r+")))),
            b"pty" => terminal.try_clone_ends(),
            b"null" => File::options().read(true).write(true).open("/dev/null").map(|file| (file.into(), None)),
            b"file" => {
                let (name, mode) = (part(1, "file name parameter for 'file'")?, part(2, "mode parameter for 'file'")?);
                let Some(stream) = fopen(vm, &name, &mode, false, None)? else { return Ok(None) };
                of_stream(&stream)?
            }
            b"redirect" => match part(1, "redirection target").and_then(|_| {
                let target =
                    entry.as_array().and_then(|parts| parts.get(1)).map_or(Value::NULL, |target| target.deref_value());
                target.as_int().ok_or_else(|| {
                    Error::value_error(format!(
                        "Redirection target must be of type int, {} given",
                        vm.value_name(&target)
                    ))
                })
            })? {
                target if let Some(known) = earlier.iter().find(|known| i64::from(known.child_fd) == target) => {
                    duplicate(&known.parent_fd)
                }
                1 => duplicate(&std::io::stdout()),
                2 => duplicate(&std::io::stderr()),
                target => Err(std::io::Error::other(format!("Redirection target {target} not found"))),
            },
            other => Err(std::io::Error::other(format!("{} is not a valid descriptor spec/mode", Shown(other)))),
        },
        _ => return Err(Error::argument(2, "must only contain arrays and streams")),
    };
    ends.map(Some).or_else(|error| vm.warning(describe(&error)).map(|()| None))
}

/// The command to start, and its name.
fn command_of(vm: &mut Vm, command: &Value) -> Result<(Command, Str)> {
    let Some(words) = command.as_array() else { return vm.to_str(command).map(|line| (shell(vm, &line), line)) };
    let words = words.values().map(|word| vm.to_str(&word.deref_value())).collect::<Result<Vec<Str>>>()?;
    if let Some(index) = words.iter().position(|word| word.contains(&0)) {
        return Err(Error::value_error(format!("Command array element {} contains a null byte", index + 1)));
    }
    let (name, arguments) = words.split_first().ok_or_else(|| Error::argument(1, "must not be empty"))?;
    if name.is_empty() {
        return Err(Error::value_error("First element must contain a non-empty program name"));
    }
    let mut command = program(vm, name);
    command.args(arguments.iter().map(|word| OsStr::from_bytes(word)));
    Ok((command, name.clone()))
}

/// `$options` are all for Windows.
#[php_function(or_false)]
fn proc_open(
    vm: &mut Vm,
    #[ty("array|string")] command: &Value,
    descriptor_spec: &Array,
    pipes: &Ref,
    #[default(null)] cwd: Option<&[u8]>,
    #[default(null)] env_vars: Option<&Array>,
    #[default(null)] _options: Option<&Array>,
) -> Result<Option<Resource>> {
    let (mut command, name) = command_of(vm, command)?;
    if let Some(variables) = env_vars {
        command.env_clear();
        for (name, value) in variables {
            if let value @ [_, ..] = &*vm.to_str(&value.deref_value())? {
                command.env(OsStr::from_bytes(&name.into_str()), OsStr::from_bytes(value));
            }
        }
    }
    cwd.map(|cwd| command.current_dir(as_path(cwd)));
    let (mut mappings, mut ours, mut terminal) = (Vec::new(), Vec::new(), Terminal::default());
    for (number, entry) in descriptor_spec {
        let number = number.as_int().ok_or_else(|| Error::argument(2, "must be an integer indexed array"))?;
        let Some((parent_fd, our_end)) = descriptor(vm, &entry.deref_value(), &mappings, &mut terminal)? else {
            return Ok(None);
        };
        mappings.push(FdMapping { parent_fd, child_fd: number as i32 });
        ours.extend(our_end.map(|end| (number, end)));
    }
    drop(terminal);
    vm.flush_output()?;
    let child = match command.fd_mappings(mappings).map_err(std::io::Error::other).and_then(Command::spawn) {
        Ok(child) => child,
        Err(error) => return vm.warning(format!("Exec failed: {}", describe(&error))).map(|()| None),
    };
    let mut open = |(fd, mode): (OwnedFd, &str)| {
        let open = if mode == "r+" {
            crate::sockets::open_socket(vm, fd.into(), "generic_socket", b"", None)
        } else {
            pipe_stream(fd.into(), mode).into()
        };
        new_resource(vm, STREAM, open)
    };
    let streams: Array = ours.into_iter().map(|(number, end)| (number, open(end))).collect();
    let process = Process { child, command: name, pipes: streams.values().map(Slot::new).collect() };
    vm.assign(pipes, streams)?;
    Ok(Some(new_resource(vm, "process", process)))
}

#[php_function]
fn proc_close(vm: &mut Vm, #[name("process")] resource: &Resource) -> Result<i64> {
    let mut running = process(vm, resource)?;
    running.pipes.iter().filter_map(|pipe| pipe.get().into_resource()).for_each(|pipe| pipe.close());
    let code = exit_code(running.child.wait());
    crate::status::forget_tree(vm);
    drop(running);
    resource.close();
    Ok(code)
}

#[php_function]
fn proc_terminate(vm: &mut Vm, #[name("process")] resource: &Resource, #[default(15)] signal: i64) -> Result<bool> {
    let child = &mut process(vm, resource)?.child;
    // Once it has been reaped, its number may belong to another process.
    let is_running = matches!(child.try_wait(), Ok(None));
    let signal = Signal::from_named_raw(signal as i32).filter(|_| is_running);
    Ok(signal.is_some_and(|signal| rustix::process::kill_process(Pid::from_child(child), signal).is_ok()))
}

#[php_function]
fn proc_get_status(vm: &mut Vm, #[name("process")] resource: &Resource) -> Result<Array> {
    let mut process = process(vm, resource)?;
    let status = process.child.try_wait().ok().flatten();
    let (code, signal) = (status.and_then(|status| status.code()), status.and_then(|status| status.signal()));
    Ok(Array::from_iter([
        ("command", Value::from(&process.command)),
        ("pid", process.child.id().into()),
        ("cached", code.is_some().into()),
        ("running", status.is_none().into()),
        ("signaled", signal.is_some().into()),
        ("stopped", Value::FALSE),
        ("exitcode", code.unwrap_or(-1).into()),
        ("termsig", signal.unwrap_or(0).into()),
        ("stopsig", 0.into()),
    ]))
}

/// The child behind a stream from `popen`, which is awaited when the stream closes.
struct Awaited(Child);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

#[php_function(or_false)]
fn popen(vm: &mut Vm, command: &[u8], mode: &[u8]) -> Result<Option<Resource>> {
    path_argument(1, command)?;
    let is_read = match mode {
        b"r" | b"rb" | b"re" => true,
        b"w" | b"wb" | b"we" => false,
        _ => return Err(Error::argument(2, r#"must be one of "r", "rb", "w", or "wb""#)),
    };
    vm.flush_output()?;
    let mut command = shell(vm, command);
    let started = pipe(is_read).and_then(|(theirs, ours)| {
        let child = if is_read { command.stdout(theirs) } else { command.stdin(theirs) }.spawn()?;
        Ok(ours.map(|(fd, _)| pipe_stream(fd.into(), &String::from_utf8_lossy(mode)).keeping(Awaited(child))))
    });
    Ok(crate::system::or_warn(vm, b"", started)?.flatten().map(|stream| new_resource(vm, STREAM, Open::from(stream))))
}

#[php_function]
fn pclose(vm: &mut Vm, handle: &Resource) -> Result<i64> {
    let kept = borrow(handle)?.take_kept();
    fclose(vm, handle)?;
    Ok(kept.and_then(|kept| kept.downcast::<Awaited>().ok()).map_or(0, |mut awaited| exit_code(awaited.0.wait())))
}

php_exports! {
    functions: proc_open, proc_close, proc_terminate, proc_get_status, popen, pclose;
}
