//! Compiles and verifies PHP files, and prints their bytecode. With `--quiet`, prints only what is wrong.

use std::error::Error;

use hathi_bytecode::{FunctionDecl, Liveness};
use hathi_compiler::{NoBuiltins, Options, Start, compile};
use hathi_heap::{Shown, Str};

fn show(main: &FunctionDecl, quiet: bool) {
    for function in main.with_nested() {
        if !quiet {
            println!("function {}: {}", function.name, function.code);
        }
        if let Err(fault) = Liveness::of(&function.code) {
            println!("Invalid code in {}, function {}: {fault}", function.source.file, function.name);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--quiet");
    for path in paths {
        let file = Str::new(path.as_bytes());
        let options = Options { file, start: Start::File, short_open_tag: true, assertions: true, permanent: true };
        let mut diagnostics = Vec::new();
        match compile(&std::fs::read(&path)?, &options, &mut NoBuiltins::default(), &mut diagnostics) {
            Ok(script) => show(&script.main, !flags.is_empty()),
            Err(error) => diagnostics.push(*error),
        }
        for diagnostic in diagnostics {
            println!("{:?}: {} in {path} on line {}", diagnostic.severity, Shown(&diagnostic.message), diagnostic.line);
        }
    }
    Ok(())
}
