//! `-a`: runs statements as they are typed.

use std::io::IsTerminal;

use hathi_bytecode::Include;
use hathi_compiler::{NoBuiltins, Options, Severity, Start};
use hathi_vm::prelude::*;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::arguments::Command;
use crate::{reports, request};

/// Whether more lines could make a program of `code`.
fn is_unfinished(code: &str) -> bool {
    const SIGNS: [&str; 4] =
        ["unexpected end of file", "unexpected string content", "Unterminated comment", "Unclosed '"];
    let options =
        Options { file: Str::empty(), start: Start::Code, short_open_tag: false, assertions: true, permanent: false };
    hathi_compiler::compile(code.as_bytes(), &options, &mut NoBuiltins::default(), &mut Vec::new()).is_err_and(
        |error| {
            let message = String::from_utf8_lossy(&error.message);
            error.severity == Severity::ParseError
                && SIGNS.iter().any(|sign| message.contains(sign))
                && !message.contains("does not match")
        },
    )
}

/// An exception is shown and does not end the session. Tells whether that goes on.
fn evaluate(vm: &mut Vm, code: &str) -> bool {
    vm.run_step(|vm| {
        if let Err(error) = vm.include(Include::Eval, &Str::new(code.as_bytes())) {
            let exception = vm.catch(error)?;
            let text = vm.to_str(&exception.into())?;
            vm.echo(format!("\nWarning: Uncaught {text}\n").as_bytes())?;
        }
        vm.flush_output()
    })
}

pub fn run(vm: &mut Vm, command: &Command) -> crate::Result {
    request::define_variables(vm, None, &command.arguments);
    let mut editor = DefaultEditor::new().map_err(|error| error.to_string())?;
    if std::io::stdin().is_terminal() {
        reports::line(vm, "Interactive shell\n");
    }
    let mut code = String::new();
    loop {
        match editor.readline(if code.is_empty() { "php > " } else { "php . " }) {
            Ok(line) if code.is_empty() && matches!(line.trim(), "exit" | "quit") => return Ok(()),
            Ok(line) => code += &format!("{line}\n"),
            Err(ReadlineError::Interrupted) => code.clear(),
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.to_string()),
        }
        if !is_unfinished(&code) {
            editor.add_history_entry(code.trim_end()).map_err(|error| error.to_string())?;
            if !evaluate(vm, &std::mem::take(&mut code)) {
                return Ok(());
            }
        }
    }
}
