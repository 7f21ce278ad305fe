//! `token_get_all`, `PhpToken` and the `T_*` constants.

mod constants;
mod highlight;
mod php_token;
mod tokens;

use hathi_vm::prelude::*;
pub use highlight::{highlighted, stripped};

pub static STANDARD: Extension = Extension { name: "standard", parts: &[highlight::EXPORTS] };

pub static EXTENSION: Extension =
    Extension { name: "tokenizer", parts: &[tokens::EXPORTS, php_token::EXPORTS, constants::EXPORTS] };
