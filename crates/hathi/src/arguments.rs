//! The command line.

use std::ffi::OsString;

use lexopt::Arg::{Long, Short, Value};

pub const USAGE: &str = "\
Usage: hathi [options] [-f] <file> [--] [args...]
       hathi [options] -r <code> [--] [args...]
       hathi [options] [-- args...]

  -c <path>|<file> Read this ini file, or php.ini in this directory
  -n               Read no ini file but that of -c
  -d foo[=bar]     Set the ini entry foo to bar
  -f <file>        Run <file>
  -r <code>        Run <code>, written without <?php
  -l               Only check the syntax of the files
  -m               List the extensions
  -v               Show the version
  -h               Show this help

With neither a file nor code, the script is read from standard input.";

#[derive(Default)]
pub enum Mode {
    #[default]
    Script,
    Code(OsString),
    Lint,
    Modules,
    Version,
    Help,
}

#[derive(Default)]
pub struct Command {
    pub mode: Mode,
    /// `None` for standard input.
    pub script: Option<OsString>,
    pub arguments: Vec<OsString>,
    pub ini_path: Option<OsString>,
    pub ignores_default_ini: bool,
    pub settings: Vec<OsString>,
}

/// Options end at `--` or at the first other word. That word is the script, unless there already is something to run.
pub fn parse() -> Result<Command, lexopt::Error> {
    let (mut command, mut parser) = (Command::default(), lexopt::Parser::from_env());
    while parser.try_raw_args().and_then(|mut rest| rest.next_if(|word| word == "--")).is_none() {
        match parser.next()? {
            Some(Short('c') | Long("php-ini")) => command.ini_path = Some(parser.value()?),
            Some(Short('n') | Long("no-php-ini")) => command.ignores_default_ini = true,
            Some(Short('d') | Long("define")) => command.settings.push(parser.value()?),
            Some(Short('f') | Long("file")) => command.script = Some(parser.value()?),
            Some(Short('r') | Long("run")) => command.mode = Mode::Code(parser.value()?),
            Some(Short('l') | Long("syntax-check")) => command.mode = Mode::Lint,
            Some(Short('m') | Long("modules")) => command.mode = Mode::Modules,
            Some(Short('v') | Long("version")) => command.mode = Mode::Version,
            Some(Short('h' | '?') | Long("help")) => command.mode = Mode::Help,
            // It silences HTTP headers, which a command never prints.
            Some(Short('q') | Long("no-header")) => {}
            Some(Value(word)) => {
                if command.script.is_some() || matches!(command.mode, Mode::Code(_)) {
                    command.arguments.push(word);
                } else {
                    command.script = Some(word);
                }
                break;
            }
            Some(other) => return Err(other.unexpected()),
            None => break,
        }
    }
    if command.script.is_some() && matches!(command.mode, Mode::Code(_)) {
        return Err("either run code or a file, not both".into());
    }
    command.arguments.extend(parser.raw_args()?);
    Ok(command)
}
