//! The command line.

use std::ffi::OsString;
use std::path::Path;

use lexopt::Arg::{Long, Short, Value};

/// The manual page and the shells' completions are made from this text.
pub const USAGE: &str = include_str!("help.txt").trim_ascii_end();

#[derive(Default)]
pub enum Mode {
    #[default]
    Script,
    Code(OsString),
    Lines(LineProgram),
    Interactive,
    Serve(OsString),
    Lint,
    Report(Report),
    Check,
}

/// What to run around and for each line of standard input.
#[derive(Default)]
pub struct LineProgram {
    pub begin: Option<OsString>,
    pub code: Option<OsString>,
    pub file: Option<OsString>,
    pub end: Option<OsString>,
}

pub enum Report {
    Help,
    Version,
    Modules,
    Info,
    IniFiles,
    IniChanges,
    Highlighted,
    Stripped,
    Function(OsString),
    Class(OsString),
    Extension(OsString),
    ExtensionInfo(OsString),
}

#[derive(Default)]
pub struct Command {
    pub mode: Mode,
    /// `None` for standard input.
    pub script: Option<OsString>,
    pub arguments: Vec<OsString>,
    pub document_root: Option<OsString>,
    pub is_quiet: bool,
    pub ini_path: Option<OsString>,
    pub ignores_default_ini: bool,
    pub settings: Vec<OsString>,
    /// The setting of each profile to write, and its file.
    pub profiles: Vec<(&'static str, OsString)>,
}

impl Command {
    fn runs_code(&self) -> bool {
        matches!(self.mode, Mode::Code(_) | Mode::Lines(_))
    }

    fn change_line_program(&mut self, change: impl FnOnce(&mut LineProgram)) {
        let mut program =
            if let Mode::Lines(program) = std::mem::take(&mut self.mode) { program } else { LineProgram::default() };
        change(&mut program);
        self.mode = Mode::Lines(program);
    }
}

/// Options end at `--` or at the first other word. That word is the script, unless there already is something to run.
pub fn parse() -> Result<Command, lexopt::Error> {
    let (mut command, mut parser) = (Command::default(), lexopt::Parser::from_env());
    while parser.try_raw_args().and_then(|mut rest| rest.next_if(|word| word == "--")).is_none() {
        match parser.next()? {
            Some(Short('c') | Long("php-ini")) => command.ini_path = Some(parser.value()?),
            Some(Short('n') | Long("no-php-ini")) => command.ignores_default_ini = true,
            Some(Short('d') | Long("define")) => command.settings.push(parser.value()?),
            Some(Long("explain-jit")) => command.settings.push("hathi.explain_jit=1".into()),
            Some(Long("profile-heap")) => command.profiles.push(("hathi.profile_heap", parser.value()?)),
            Some(Long("profile-cpu")) => command.profiles.push(("hathi.profile_cpu", parser.value()?)),
            Some(Short('f') | Long("file")) => command.script = Some(parser.value()?),
            Some(Short('r') | Long("run")) if command.runs_code() => return Err("-r can be used only once".into()),
            Some(Short('r') | Long("run")) => command.mode = Mode::Code(parser.value()?),
            Some(Short(letter @ ('B' | 'R' | 'F' | 'E'))) => {
                let value = Some(parser.value()?);
                command.change_line_program(|program| match letter {
                    'B' => program.begin = value,
                    'R' => program.code = value,
                    'F' => program.file = value,
                    _ => program.end = value,
                });
            }
            Some(Short('S') | Long("server")) => command.mode = Mode::Serve(parser.value()?),
            Some(Short('t') | Long("docroot")) => command.document_root = Some(parser.value()?),
            Some(Short('q') | Long("no-header")) => command.is_quiet = true,
            Some(Short('a') | Long("interactive")) => command.mode = Mode::Interactive,
            Some(Short('l') | Long("syntax-check")) => command.mode = Mode::Lint,
            // They are about HTTP headers, the working directory and PHP's debuggers, none of which a command touches.
            Some(Short('C' | 'e') | Long("no-chdir" | "profile-info")) => {}
            Some(Value(word)) if command.script.is_some() || command.runs_code() => {
                command.arguments.push(word);
                break;
            }
            // A script that is called `check` comes first.
            Some(Value(word))
                if word == "check" && matches!(command.mode, Mode::Script) && !Path::new(&word).is_file() =>
            {
                command.mode = Mode::Check;
                break;
            }
            Some(Value(word)) => {
                command.script = Some(word);
                break;
            }
            Some(Short(letter)) => command.mode = Mode::Report(report(&format!("-{letter}"), &mut parser)?),
            Some(Long(name)) => command.mode = Mode::Report(report(&format!("--{name}"), &mut parser)?),
            None => break,
        }
    }
    if command.script.is_some() && command.runs_code() {
        return Err("either run code or a file, not both".into());
    }
    command.arguments.extend(parser.raw_args()?);
    Ok(command)
}

fn report(flag: &str, parser: &mut lexopt::Parser) -> Result<Report, lexopt::Error> {
    Ok(match flag {
        "-h" | "-?" | "--help" => Report::Help,
        "-v" | "--version" => Report::Version,
        "-m" | "--modules" => Report::Modules,
        "-i" | "--info" => Report::Info,
        "-s" | "--syntax-highlight" => Report::Highlighted,
        "-w" | "--strip" => Report::Stripped,
        "--ini" => match parser.optional_value() {
            None => Report::IniFiles,
            Some(value) if value == "diff" => Report::IniChanges,
            Some(value) => return Err(lexopt::Error::UnexpectedValue { option: flag.into(), value }),
        },
        "--rf" | "--rfunction" => Report::Function(parser.value()?),
        "--rc" | "--rclass" => Report::Class(parser.value()?),
        "--re" | "--rextension" => Report::Extension(parser.value()?),
        "--ri" | "--rextinfo" => Report::ExtensionInfo(parser.value()?),
        _ => return Err(lexopt::Error::UnexpectedOption(flag.into())),
    })
}
