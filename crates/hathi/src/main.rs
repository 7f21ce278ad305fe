//! The `hathi` command, which takes `php`'s flags.

mod arguments;
mod ini;
mod request;

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use arguments::{Command, Mode};
use hathi::{SourceKind, Str, Vm};

const STANDARD_INPUT: &[u8] = b"Standard input code";

fn main() -> ExitCode {
    let status = arguments::parse().map_err(|error| format!("hathi: {error}\n\n{}", arguments::USAGE)).and_then(run);
    status.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |status| ExitCode::from(status as u8),
    )
}

fn run(command: Command) -> Result<i32, String> {
    // The process is about to end, which frees the heap faster than dropping the VM would.
    let vm = Box::leak(hathi::new_vm());
    ini::configure(vm, &command)?;
    let script = command.script.as_deref();
    match &command.mode {
        Mode::Help => print(vm, arguments::USAGE),
        Mode::Version => {
            let php =
                vm.find_constant(b"PHP_VERSION").ok().flatten().and_then(|version| version.value.as_str().cloned());
            print(vm, &format!("PHP {} (cli)\nHathi {}", php.unwrap_or_default(), env!("CARGO_PKG_VERSION")));
        }
        Mode::Modules => {
            let mut names: Vec<_> = hathi::EXTENSIONS.iter().map(|extension| extension.name).collect();
            names.sort_by_key(|name| name.to_lowercase());
            names.dedup();
            print(vm, &format!("[PHP Modules]\n{}\n\n[Zend Modules]\n", names.join("\n")));
        }
        Mode::Lint => {
            let scripts = [script].into_iter().chain(command.arguments.iter().map(|other| Some(other.as_os_str())));
            for script in scripts {
                lint(vm, script)?;
            }
        }
        Mode::Code(code) => {
            request::define_variables(vm, None, &command.arguments);
            vm.run_main(code.as_bytes(), &Str::new(b"Command line code"), SourceKind::Eval);
        }
        Mode::Script => {
            let source = read(script)?;
            let real_path = script.map(|script| std::fs::canonicalize(script).unwrap_or_else(|_| script.into()));
            let file = real_path.as_ref().map_or(STANDARD_INPUT, |path| path.as_os_str().as_bytes());
            request::define_variables(vm, script, &command.arguments);
            vm.run_main(&source, &Str::new(file), SourceKind::File);
        }
    }
    Ok(vm.shut_down())
}

fn print(vm: &mut Vm, text: &str) {
    vm.run_step(|vm| vm.echo(format!("{text}\n").as_bytes()));
}

/// A script's source, from standard input if it has no name.
fn read(script: Option<&OsStr>) -> Result<Vec<u8>, String> {
    let Some(script) = script else {
        let mut source = Vec::new();
        return std::io::stdin()
            .read_to_end(&mut source)
            .map(|_| source)
            .map_err(|error| format!("Could not read standard input: {error}"));
    };
    std::fs::read(script).map_err(|_| format!("Could not open input file: {}", script.display()))
}

fn lint(vm: &mut Vm, script: Option<&OsStr>) -> Result<(), String> {
    let (source, name) = (read(script)?, Str::new(script.map_or(STANDARD_INPUT, OsStr::as_bytes)));
    let compiles = vm.run_step(|vm| vm.host.clone().compile(vm, &source, &name, SourceKind::File).map(drop));
    print(vm, &format!("{} {name}", if compiles { "No syntax errors detected in" } else { "Errors parsing" }));
    Ok(())
}
