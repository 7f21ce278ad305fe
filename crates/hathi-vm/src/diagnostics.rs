//! Warnings, notices and fatal errors: who hears of them, and how they are shown.

use std::io::{IsTerminal, Write};

use hathi_heap::{Str, Value, memory, message_bytes};

use crate::error::Cause;
use crate::{Callable, Error, Result, TraceOptions, Vm};

bitflags::bitflags! {
    /// PHP's `E_*` levels.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Level: i64 {
        const ERROR = 1;
        const WARNING = 2;
        const PARSE = 4;
        const NOTICE = 8;
        const CORE_ERROR = 16;
        const CORE_WARNING = 32;
        const COMPILE_ERROR = 64;
        const COMPILE_WARNING = 128;
        const USER_ERROR = 256;
        const USER_WARNING = 512;
        const USER_NOTICE = 1024;
        const RECOVERABLE_ERROR = 4096;
        const DEPRECATED = 8192;
        const USER_DEPRECATED = 16384;

        const ALL = 30719;
        /// Those that end the program, and that `@` does not hide.
        const FATAL = 1 | 4 | 16 | 64 | 256 | 4096;
        /// Those that an error handler never gets.
        const UNHANDLED = 1 | 4 | 16 | 32 | 64 | 128;
    }
}

impl Level {
    fn label(self) -> &'static str {
        match self {
            Level::PARSE => "Parse error",
            Level::NOTICE | Level::USER_NOTICE => "Notice",
            Level::DEPRECATED | Level::USER_DEPRECATED => "Deprecated",
            Level::RECOVERABLE_ERROR => "Recoverable fatal error",
            _ if self.intersects(Level::FATAL) => "Fatal error",
            _ => "Warning",
        }
    }
}

/// A callback with the value that the program gave for it.
#[derive(Clone)]
pub struct Handler {
    pub given: Value,
    pub callable: Callable,
}

/// What `error_get_last` returns.
#[derive(Clone)]
pub struct Diagnostic {
    pub level: Level,
    pub message: Str,
    pub file: Str,
    pub line: u32,
}

/// The state behind `error_reporting`, `set_error_handler` and their kin.
#[derive(Default)]
pub struct Errors {
    pub reporting: i64,
    /// With the levels that it takes. It is `None` while it runs.
    pub handler: Option<(Handler, i64)>,
    pub earlier_handlers: Vec<Option<(Handler, i64)>>,
    pub exception_handler: Option<Handler>,
    pub earlier_exception_handlers: Vec<Option<Handler>>,
    pub last: Option<Diagnostic>,
    /// Where the fatal error happened, if `fatal_error_backtraces` is on.
    pub fatal_trace: Option<hathi_heap::Array>,
}

impl Vm {
    /// A warning that begins with the running built-in's name.
    #[cold]
    pub fn warning(&mut self, message: impl Into<String>) -> Result<()> {
        self.raise_from_builtin(Level::WARNING, message.into())
    }

    /// A notice that begins with the running built-in's name.
    #[cold]
    pub fn notice(&mut self, message: impl Into<String>) -> Result<()> {
        self.raise_from_builtin(Level::NOTICE, message.into())
    }

    /// A deprecation that begins with the running built-in's name.
    #[cold]
    pub fn deprecated(&mut self, message: impl Into<String>) -> Result<()> {
        self.raise_from_builtin(Level::DEPRECATED, message.into())
    }

    fn raise_from_builtin(&mut self, level: Level, message: String) -> Result<()> {
        let name = self.running_name();
        self.raise(level, format!("{name}(): {message}"))
    }

    /// Reports at the running line. It fails if the level is fatal, or if the error handler throws.
    #[cold]
    pub fn raise(&mut self, level: Level, message: impl Into<String>) -> Result<()> {
        let (file, line) = self.location().unwrap_or_else(nowhere);
        self.raise_at(level, message, &file, line)
    }

    pub fn raise_at(&mut self, level: Level, message: impl Into<String>, file: &Str, line: u32) -> Result<()> {
        self.require_frame()?;
        self.report(Diagnostic { level, message: Str::new(&message_bytes(&message.into())), file: file.clone(), line })
    }

    /// As [`Vm::raise`], for a program's own message.
    pub fn raise_text(&mut self, level: Level, message: Str) -> Result<()> {
        self.require_frame()?;
        let (file, line) = self.location().unwrap_or_else(nowhere);
        self.report(Diagnostic { level, message, file, line })
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Result<()> {
        let level = diagnostic.level;
        if self.offer_to_handler(&diagnostic)? {
            return Ok(());
        }
        if level.intersects(Level::FATAL) {
            return Err(self.abort(diagnostic));
        }
        self.show(diagnostic, "")
    }

    /// Returns whether the program's error handler dealt with it.
    fn offer_to_handler(&mut self, diagnostic: &Diagnostic) -> Result<bool> {
        let Diagnostic { level, message, file, line } = diagnostic.clone();
        let takes =
            |(_, levels): &mut (Handler, i64)| *levels & level.bits() != 0 && !level.intersects(Level::UNHANDLED);
        let Some(handler) = self.errors.handler.take_if(takes) else { return Ok(false) };
        let arguments = [level.bits().into(), message.into(), file.into(), i64::from(line).into()];
        let answer = self.call(&handler.0.callable, arguments);
        self.errors.handler.get_or_insert(handler);
        Ok(answer?.as_bool() != Some(false))
    }

    /// Shows a fatal error, and returns what ends the program. Destructors no longer run.
    pub(crate) fn abort(&mut self, diagnostic: Diagnostic) -> Error {
        (self.lifecycle.has_aborted, self.lifecycle.exit_status) = (true, 255);
        let is_out_of_memory = diagnostic.message.starts_with(b"Allowed memory size");
        if is_out_of_memory {
            self.output.discard_all();
        }
        // Reporting needs a little memory of its own, and so do shutdown functions.
        let limit = memory::limit();
        memory::set_limit(None);
        let mut trace = String::new();
        if self.ini_flag("fatal_error_backtraces") && !self.stack.is_empty() {
            let limit = if is_out_of_memory { 100 } else { 0 };
            let frames = self.backtrace(TraceOptions { limit, ..self.exception_trace_options() });
            trace = format!("\nStack trace:\n{}", self.trace_text(&frames, true).unwrap_or_default());
            self.errors.fatal_trace = Some(frames);
        }
        // The program is ending already, whatever an output handler does with the text.
        let _ = self.show(diagnostic, &trace);
        if is_out_of_memory {
            let _ = self.flush_output();
            self.tell_observers(|observer, vm| observer.out_of_memory(vm));
        }
        memory::set_limit(limit.map(|limit| limit.max(memory::usage() + (2 << 20))));
        Error::new(Cause::Aborted)
    }

    /// Records the diagnostic, then logs and displays it as the settings say.
    pub(crate) fn show(&mut self, diagnostic: Diagnostic, suffix: &str) -> Result<()> {
        let earlier = self.errors.last.replace(diagnostic.clone());
        let Diagnostic { level, message, file, line } = diagnostic;
        let is_repeat = |last: Diagnostic| {
            last.message == message
                && (self.ini_flag("ignore_repeated_source") || (last.file == file && last.line == line))
        };
        if self.errors.reporting & level.bits() == 0 && !level.intersects(Level::CORE_ERROR | Level::CORE_WARNING)
            || self.ini_flag("ignore_repeated_errors") && earlier.is_some_and(is_repeat)
        {
            return Ok(());
        }
        let (label, text) = (level.label(), format!("{message} in {file} on line {line}{suffix}"));
        let display = self.ini("display_errors").unwrap_or_else(Str::empty);
        let to_stderr = display.eq_ignore_ascii_case(b"stderr") || *display == *b"2";
        let displays = to_stderr || display.eq_ignore_ascii_case(b"stdout") || self.ini_flag("display_errors");
        if self.ini_flag("log_errors") {
            let logs_to_stderr = self.ini("error_log").is_none_or(|path| path.is_empty());
            if !(logs_to_stderr && displays && (to_stderr || std::io::stderr().is_terminal())) {
                self.log(&message_bytes(&format!("PHP {label}:  {text}")));
            }
        }
        if to_stderr {
            let _ = std::io::stderr().write_all(&message_bytes(&format!("{label}: {text}\n")));
        } else if displays {
            let [before, after] =
                ["error_prepend_string", "error_append_string"].map(|name| self.ini(name).unwrap_or_else(Str::empty));
            let shown = if self.ini_flag("html_errors") {
                let message = message
                    .to_string()
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;")
                    .replace('"', "&quot;");
                format!(
                    "{before}<br />\n<b>{label}</b>:  {message} in <b>{file}</b> on line <b>{line}</b><br />{suffix}\n{after}"
                )
            } else {
                format!("{before}\n{label}: {text}\n{after}")
            };
            self.echo(&message_bytes(&shown))?;
        }
        Ok(())
    }

    /// Writes a line to the `error_log` file, or else to standard error.
    pub fn log(&mut self, line: &[u8]) {
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::OpenOptionsExt;
        let mode = self.ini("error_log_mode").and_then(|mode| u32::from_str_radix(&mode.to_string(), 8).ok());
        let open = |path: Str| {
            std::fs::File::options()
                .append(true)
                .create(true)
                .mode(mode.unwrap_or(0o644))
                .open(std::ffi::OsStr::from_bytes(&path))
                .ok()
        };
        // As in PHP, a log that cannot be written is not itself an error.
        let _ = match self.ini("error_log").and_then(open) {
            Some(mut file) => {
                let stamp = jiff::Timestamp::now().strftime("[%d-%b-%Y %H:%M:%S UTC] ").to_string();
                file.write_all(&[stamp.as_bytes(), line, b"\n"].concat())
            }
            None => std::io::stderr().write_all(&[line, b"\n"].concat()),
        };
    }

    /// Starts `@`, and returns the level to restore.
    pub fn begin_silence(&mut self) -> i64 {
        let saved = self.errors.reporting;
        self.errors.reporting &= Level::FATAL.bits();
        saved
    }

    /// Ends `@`, unless the silenced code set a level of its own.
    pub fn end_silence(&mut self, saved: i64) {
        if self.errors.reporting & !Level::FATAL.bits() == 0 && saved & !Level::FATAL.bits() != 0 {
            self.errors.reporting = saved;
        }
    }
}

/// The place of a diagnostic when no PHP code is running.
pub(crate) fn nowhere() -> (Str, u32) {
    (Str::intern(b"Unknown"), 0)
}
