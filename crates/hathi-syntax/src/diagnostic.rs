//! What the front end has to say about a source.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Thrown as `ParseError`.
    ParseError,
    /// Thrown as `CompileError`.
    CompileError,
    /// `E_COMPILE_ERROR`: ends the program.
    Fatal,
    /// `E_COMPILE_WARNING`: error handlers do not see it.
    CompileWarning,
    /// `E_WARNING`.
    Warning,
    /// `E_DEPRECATED`.
    Deprecated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: Vec<u8>,
    pub line: u32,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<Vec<u8>>, line: u32) -> Self {
        Self { severity, message: message.into(), line }
    }

    #[cold]
    pub(crate) fn parse_error(message: impl Into<Vec<u8>>, line: u32) -> Box<Self> {
        Box::new(Self::new(Severity::ParseError, message, line))
    }
}
