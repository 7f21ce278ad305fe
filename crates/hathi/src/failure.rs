//! What an embedding program gets when PHP code does not return.

use std::fmt;

use hathi_vm::classes::throwable;
use hathi_vm::prelude::*;

/// Why PHP code gave no result. It holds no PHP value, so it can go to another thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// An exception that nothing caught, a `ParseError` among them. The runtime can go on.
    Exception { class: String, message: String, code: i64, location: Location },
    /// A fatal error, such as reaching `memory_limit`. It ends the program.
    Fatal { message: String, location: Location },
    /// The program has called `exit`, with this status.
    Exit(i32),
}

/// A line of PHP source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Failure {
    pub(crate) fn thrown(vm: &Vm, exception: &Object) -> Failure {
        let (file, line) = throwable::location(exception);
        Failure::Exception {
            class: text(&vm.class_of(exception).name),
            message: text(&exception.get(throwable::MESSAGE).into_str().unwrap_or_default()),
            code: exception.get(throwable::CODE).as_int().unwrap_or_default(),
            location: Location { file: text(&file), line: line as u32 },
        }
    }

    /// What has just ended the program.
    pub(crate) fn ending(vm: &Vm) -> Failure {
        let fatal = Level::ERROR | Level::PARSE | Level::CORE_ERROR | Level::COMPILE_ERROR | Level::USER_ERROR;
        match vm.errors.last.as_ref().filter(|last| last.level.intersects(fatal)) {
            Some(last) => Failure::Fatal {
                message: text(&last.message),
                location: Location { file: text(&last.file), line: last.line },
            },
            None => Failure::Exit(vm.lifecycle.exit_status),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Exception { class, message, location, .. } => {
                write!(formatter, "{class}: {message} in {location}")
            }
            Failure::Fatal { message, location } => write!(formatter, "Fatal error: {message} in {location}"),
            Failure::Exit(status) => write!(formatter, "The program exited with status {status}"),
        }
    }
}

impl std::error::Error for Failure {}
