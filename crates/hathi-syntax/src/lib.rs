//! PHP 8.5 source to tokens and to a syntax tree.
//!
//! [`Lexer`] yields the tokens of `token_get_all`, for any bytes. [`parse`] builds a [`tree`] that borrows from the
//! source and from an [`Arena`], or fails with PHP's message and line.

mod depth;
mod diagnostic;
mod lexer;
mod literal;
mod parser;
mod token;
pub mod tree;

pub use bumpalo::Bump as Arena;
pub use depth::descend;
pub use diagnostic::{Diagnostic, Severity};
pub use lexer::{Lexer, Options, Start};
pub use parser::{Parsed, parse};
pub use token::{Kind, Token};
