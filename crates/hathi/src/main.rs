//! The `hathi` command, which takes `php`'s flags.

mod arguments;
mod check;
mod ini;
mod interactive;
mod reports;
mod request;
mod run;
mod serve;
mod tools;

use std::process::ExitCode;

use arguments::{Command, Mode};

/// Why the command could not do what it was asked to.
type Result<T = ()> = std::result::Result<T, String>;

fn main() -> ExitCode {
    let status = match tools::run() {
        Some(outcome) => outcome.map(|()| 0),
        None => arguments::parse().map_err(|error| format!("hathi: {error}\n\n{}", arguments::USAGE)).and_then(execute),
    };
    status.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |status| ExitCode::from(status as u8),
    )
}

fn execute(command: Command) -> Result<i32> {
    // The process is about to end, which frees the heap faster than dropping the VM would.
    let vm = Box::leak(match command.mode {
        Mode::Serve(_) => hathi::vm_with([hathi::EXTENSIONS, &[&hathi_server::EXTENSION]].concat().leak()),
        _ => hathi::new_vm(),
    });
    ini::configure(vm, &command)?;
    for (setting, path) in &command.profiles {
        vm.configure(setting.as_bytes(), path.as_encoded_bytes());
    }
    hathi_ext_inspect::install(vm).map_err(|error| format!("hathi: {error}"))?;
    match &command.mode {
        Mode::Script => run::script(vm, &command)?,
        Mode::Code(code) => run::code(vm, &command, code),
        Mode::Lines(program) => run::lines(vm, &command, program)?,
        Mode::Serve(address) => serve::run(vm, &command, address)?,
        Mode::Lint => run::lint(vm, &command)?,
        Mode::Interactive => interactive::run(vm, &command)?,
        Mode::Report(report) => reports::print(vm, &command, report)?,
        Mode::Check => check::run(vm, &command.arguments)?,
    }
    Ok(vm.shut_down())
}
