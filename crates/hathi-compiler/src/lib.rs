//! PHP source to register bytecode, in one pass over the syntax tree.
//!
//! The compiler makes every check that needs only the file at hand, with PHP's text and line. Checks that involve
//! another class belong to the linker.

/// Returns a compile error at the current line.
macro_rules! fail {
    ($compiler:expr, $($message:tt)*) => { return Err($compiler.error(format!($($message)*))) };
}

mod builder;
mod compiler;
mod declaration;
mod expression;
mod fold;
mod names;
mod printer;
mod statement;

use hathi_bytecode::Script;
use hathi_heap::{Str, Value};
use hathi_syntax::Arena;
pub use hathi_syntax::{Diagnostic, Severity, Start};

type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

pub struct Options {
    /// The name in `__FILE__` and in messages.
    pub file: Str,
    pub start: Start,
    pub short_open_tag: bool,
    /// False where `zend.assertions` is -1: `assert()` then compiles to `true`.
    pub assertions: bool,
    /// Whether literals and names are static, which makes them cheap to copy, and never freed.
    pub permanent: bool,
}

/// What the compiler asks of the runtime that will run the code.
pub trait Environment {
    /// Whether `zend.multibyte` is on, so that `declare(encoding=...)` is heeded.
    fn heeds_encoding(&self) -> bool {
        false
    }

    /// Whether source in this encoding has been converted for the compiler.
    fn knows_encoding(&self, _name: &[u8]) -> bool {
        false
    }

    /// A built-in constant that can be folded into code.
    fn constant(&mut self, name: &[u8]) -> Option<Value>;

    /// Whether a function of this name exists already, and takes all its arguments by value.
    fn takes_only_values(&mut self, function: &[u8]) -> bool;

    /// A number that no earlier anonymous class has.
    fn next_anonymous_class(&mut self) -> u32;
}

/// The environment of code that is only to be looked at.
#[derive(Default)]
pub struct NoBuiltins {
    anonymous_classes: u32,
}

impl Environment for NoBuiltins {
    fn constant(&mut self, _: &[u8]) -> Option<Value> {
        None
    }

    fn takes_only_values(&mut self, _: &[u8]) -> bool {
        false
    }

    fn next_anonymous_class(&mut self) -> u32 {
        self.anonymous_classes += 1;
        self.anonymous_classes - 1
    }
}

/// Compiles a file or the code of an `eval`. Warnings and deprecations are added to `warnings`, also when it fails.
pub fn compile(
    source: &[u8],
    options: &Options,
    environment: &mut dyn Environment,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Script> {
    let arena = Arena::with_capacity(source.len() * 2);
    let syntax = hathi_syntax::Options { start: options.start, short_open_tag: options.short_open_tag };
    let parsed = hathi_syntax::parse(&arena, source, syntax, warnings)?;
    compiler::Compiler::new(&arena, options, environment, warnings).script(&parsed)
}
