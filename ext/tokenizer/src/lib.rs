//! `token_get_all`, `PhpToken` and the `T_*` constants.

mod constants;
mod php_token;
mod tokens;

use hathi_vm::prelude::*;

pub static EXTENSION: Extension =
    Extension { name: "tokenizer", parts: &[tokens::EXPORTS, php_token::EXPORTS, constants::EXPORTS] };
